const fs = require("fs");

module.exports = (name) => {
  const mode = process.env.FAILING;
  const isFirst = !fs.readFileSync(process.env.RAN, "utf8").split("\n").includes(name);
  fs.appendFileSync(process.env.RAN, `${name}\n`);
  if (mode === "all" || (!name.startsWith("ok") && (mode === "some" || (mode === "once" && isFirst)))) {
    throw new Error(`the lease of ${name} was lost`);
  }
};
