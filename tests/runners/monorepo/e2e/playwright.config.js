module.exports = { testDir: "tests", workers: 1, projects: [{ name: "chromium" }, { name: "webkit" }] };
