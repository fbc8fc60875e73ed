// The little of Cloudflare's runtime that is imported. Its full types clash with those of the DOM and Node.
declare module "cloudflare:workers" {
  export const DurableObject: unknown;
}
