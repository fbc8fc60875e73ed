const brinkdb = require("brinkdb");
const { setUp } = require("./jobs.js");

setUp(brinkdb)
  .runJobs()
  .then((seen) => console.log(JSON.stringify(seen)));
