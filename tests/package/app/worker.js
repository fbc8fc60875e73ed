import * as brinkdb from "brinkdb";
import { setUp } from "./jobs.js";

const { db, runJobs } = setUp(brinkdb);
db.set("from-the-top", "kept");

const routes = {
  "/jobs": runJobs,
  "/call": (args) => db.call(...args),
};

export default {
  async fetch(request) {
    const { pathname, searchParams } = new URL(request.url);
    return Response.json(await routes[pathname](searchParams.getAll("arg")));
  },
};
