// `brinkdb/replica`: read replicas over any byte stream or message port, in every runtime.
export { type FeedOptions, feedReplica } from "../replica/feed.ts";
export { type Connect, type FollowOptions, follow, type Replica } from "../replica/follow.ts";
export type { LinkState } from "../replica/roles.ts";
export type { ReplicaConnection } from "../replica/wire.ts";
