// Search, filters and sorting over all tests, kept in the URL. The index loads only once it is needed.
"use strict";

(() => {
  const ROOT = document.documentElement.dataset.root;
  const PAGE = 100;
  const STATUS_WORDS = { enabled: "re-enabled", untracked: "no issue" };
  const [form, count, found, listing] = ["finder", "count", "found", "listing"].map((id) => document.getElementById(id));

  const FILTERS = {
    status: (test, value) => test.status === value,
    verdict: (test, value) => (value === "failing" ? ["broken", "flaky"] : [value]).includes(test.verdict),
    platform: (test, value) => test.platforms.includes(value) || test.platforms.includes("all platforms"),
    changed: (test) => test.isOfThisWeek,
    label: (test, value) => test.labels.includes(value),
    priority: (test, value) => test.labels.includes(value),
    owner: (test, value) => test.owners.includes(value.toLowerCase()),
    triage: (test, value) => test.issues.length > 0 && test.triaged === (value === "triaged"),
  };
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
  const ORDERS = {
    name: (a, b) => compare(a.key, b.key),
    newest: (a, b) => compare(b.active, a.active),
    oldest: (a, b) => compare(a.active, b.active),
    failures: (a, b) => b.failures - a.failures,
  };

  const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

  let loading;
  function loadIndex() {
    loading ??= new Promise((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), { src: `${ROOT}assets/index.js` });
      script.onload = () => resolve(unpack(window.sitegenIndex));
      script.onerror = () => reject((loading = undefined));
      document.head.append(script);
    });
    return loading;
  }

  /** The columns are those of search_index in exports.py. */
  function unpack(index) {
    const spelled = (numbers) => numbers.map((number) => index.words[number]);
    const causes = index.causes.map(([url, headline, size]) => {
      const words = wordsOf(headline.replace(/<\w+>|\w*…$/g, " "));
      return { url, headline, about: `A cause in ${plural(size, "test")}`, words, text: headline.toLowerCase() };
    });
    const tests = index.tests.map((row) => {
      const [url, name, suite, file, status, verdict, word, platforms, labels, owners, issues, hit, active, failures, lines, isOfThisWeek, ownError] = row;
      const test = { url, name, suite, status, verdict, word, issues, active, failures, isOfThisWeek, key: name.toLowerCase() };
      Object.assign(test, { platforms: spelled(platforms), labels: spelled(labels), owners: spelled(owners), lines: spelled(lines) });
      test.causes = hit.map((number) => causes[number]);
      test.error = ownError || test.causes[0]?.headline;
      test.triaged = test.labels.some((label) => index.triaged.includes(label));
      test.stem = wordsOf(name)[0];
      test.text = [name, suite, file, ownError, ...test.owners].join(" ").toLowerCase();
      return test;
    });
    const issues = index.issues.map(([number, headline]) => ({ number, url: `issues/${number}/`, headline, about: `Issue #${number}` }));
    return { tests, causes, issues, repository: index.repository };
  }

  /** As people write it: 12, #12, owner/name#12, Fixes #12, or its address. */
  function issueIn(query, repository) {
    const found = query.match(/^(?:[a-z]+:? +)?(?:([\w.-]+\/[\w.-]+)?#|\S*\/([\w.-]+\/[\w.-]+)\/issues\/)(\d+)\S*$|^(\d+)$/i);
    const home = found && (found[1] ?? found[2])?.toLowerCase();
    return found && (!home || !repository || home === repository) ? Number(found[3] ?? found[4]) : null;
  }

  function search(index, query) {
    const { tests, issues } = index;
    const number = issueIn(query, index.repository);
    const byIssue = { tests: tests.filter((test) => test.issues.includes(number)), related: issues.filter((each) => each.number === number) };
    if (byIssue.tests.length || byIssue.related.length || /^#\d*$/.test(query)) return byIssue;

    // A line from a test's own page always finds it. Its gist is made as in exports.py.
    const gist = ` ${(query.toLowerCase().match(/\p{L}+/gu) ?? []).join(" ")}`;
    const lowered = query.toLowerCase();
    const isQuoted = (test) => test.lines.some((line) => (line ? gist.includes(` ${line}`) : gist === " ")) || test.causes.some((cause) => cause.text === lowered);
    const byWords = searchWords(index, query);
    return { ...byWords, tests: [...new Set([...byWords.tests, ...tests.filter(isQuoted)])] };
  }

  /** Tests that hold every word. Failing that, the query is taken for a pasted test id or error line. */
  function searchWords({ tests, causes }, query) {
    const words = wordsOf(query);
    const given = new Set(words);
    const holdsAll = (text) => words.every((word) => text.includes(word));
    const share = (own) => own.filter((word) => given.has(word)).length / Math.max(own.length, 1);
    const holds = (test, word) => test.text.includes(word) || test.causes.some((cause) => cause.text.includes(word));
    const lowered = query.toLowerCase();
    const closeness = (test) => (given.has(test.stem) ? 1 + lowered.includes(test.key) + share(wordsOf(test.suite)) : 0);
    const closestFirst = (some) => some.map((test) => [closeness(test), test]).sort((a, b) => b[0] - a[0]).map(([, test]) => test);

    const plain = tests.filter((test) => words.every((word) => holds(test, word)));
    if (plain.length) return { tests: closestFirst(plain), related: causes.filter((cause) => holdsAll(cause.text)) };

    const named = tests.filter((test) => given.has(test.stem) && (test.stem.includes("_") || lowered.includes(test.key)));
    const alike = causes.filter((cause) => share(cause.words) >= 0.75);
    alike.sort((a, b) => share(b.words) - share(a.words) || b.words.length - a.words.length);
    const best = new Set(alike.slice(0, 3));
    const hit = named.length ? closestFirst(named) : tests.filter((test) => test.causes.some((cause) => best.has(cause)));
    return { tests: hit, related: alike };
  }

  /** Text only ever goes in as text. */
  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children.filter(Boolean));
    return made;
  }

  const link = (item, text) => element("a", { className: "name", href: `${ROOT}${item.url}index.html` }, text);
  const pill = (word) => element("span", { className: `pill ${word}` }, STATUS_WORDS[word] ?? word);
  const plural = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

  function testRow(test) {
    const facts = [test.suite, ...test.issues.slice(-3).map((number) => `#${number}`), test.platforms.join(", ")];
    const error = test.error && element("p", { className: "error" }, test.error);
    const about = element("div", {}, link(test, test.name), element("p", {}, facts.filter(Boolean).join(" · ")), error);
    const pills = element("div", { className: "pills" }, pill(test.word), test.verdict !== "unknown" && pill(test.verdict));
    return element("li", {}, about, pills);
  }

  /** A cause, or an issue that names no test. */
  const relatedRow = (item) => element("li", {}, element("div", {}, link(item, item.headline), element("p", {}, item.about)));

  function show(tests, related) {
    const list = element("ul", { className: "rows", id: "found-tests", hidden: !tests.length });
    const more = element("button", { type: "button" }, "Show more");
    const extend = () => {
      list.append(...tests.slice(list.children.length, list.children.length + PAGE).map(testRow));
      more.hidden = list.children.length === tests.length;
    };
    more.addEventListener("click", extend);
    const place = history.state ?? {};
    do extend();
    while (list.children.length < Math.min(place.rows, tests.length));
    const others = element("ul", { className: "rows", hidden: !related.length }, ...related.slice(0, 3).map(relatedRow));
    found.replaceChildren(others, list, element("p", { className: "pager" }, more));
    if (place.top) scrollTo(0, place.top);
    count.textContent = tests.length ? plural(tests.length, "test") : "No test matches.";
  }

  const chosen = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));

  async function update() {
    for (const select of form.querySelectorAll("select")) select.classList.toggle("set", select.value !== "");
    let index;
    try {
      index = chosen().size ? await loadIndex() : null;
    } catch {
      count.textContent = "The search index could not be loaded.";
      return;
    }
    const state = chosen(); // it may have changed while the index loaded
    found.hidden = !(index && state.size);
    listing.hidden = !found.hidden;
    if (found.hidden) {
      count.textContent = "";
      return;
    }
    if (form.dataset.filter) state.set(form.dataset.filter, form.dataset.value);
    const isWorklist = form.dataset.filter === "owner" && !state.has("status");
    let { tests, related } = state.has("q") ? search(index, state.get("q").trim()) : { tests: index.tests, related: [] };
    for (const [name, passes] of Object.entries(FILTERS)) {
      if (state.has(name)) tests = tests.filter((test) => passes(test, state.get(name)));
    }
    if (isWorklist) tests = tests.filter((test) => test.status !== "enabled");
    const order = Object.hasOwn(ORDERS, state.get("sort")) && ORDERS[state.get("sort")];
    show(order ? [...tests].sort(order) : tests, form.dataset.filter ? [] : related);
  }

  /** The 404 page searches for the last telling part of the path, less the hash that ends a slug. */
  function askedFor() {
    const part = location.pathname.split("/").filter((each) => each && !each.endsWith(".html")).pop() ?? "";
    try {
      return decodeURIComponent(part).replace(/-[0-9a-f]{6}$/, "").replaceAll("-", " ");
    } catch {
      return "";
    }
  }

  function restore() {
    const state = new URLSearchParams(location.search);
    if ("fromPath" in form.dataset && !state.has("q")) state.set("q", askedFor());
    for (const field of form.elements) {
      const value = state.get(field.name) ?? "";
      // The lists of labels and owners are cut short, but a link may name any.
      if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value));
      field.value = value;
    }
    update();
  }

  // A filter is a step in the history. A word being typed is one step, not one for each letter.
  let isTyping = false;
  form.addEventListener("input", (event) => {
    const method = isTyping && event.target.name === "q" ? "replaceState" : "pushState";
    isTyping = event.target.name === "q";
    history[method](null, "", chosen().size ? `?${chosen()}` : location.pathname);
    update();
  });
  // The browser cannot find the reader's place again by itself, since the list is drawn later.
  found.addEventListener("click", (event) => {
    if (event.target.closest("a")) history.replaceState({ rows: document.getElementById("found-tests").children.length, top: scrollY }, "");
  });
  form.addEventListener("focusin", () => loadIndex().catch(() => {}), { once: true });
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("popstate", () => {
    isTyping = false;
    restore();
  });
  form.hidden = false;
  restore();
})();
