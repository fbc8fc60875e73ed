declare module "*.css";

/** Every file of lessons/, in order. The build makes the list. */
declare module "all-lessons" {
  const lessons: import("./lesson.ts").Listed[];
  export default lessons;
}
