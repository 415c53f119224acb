// Search, filters and sorting over all tests, kept in the URL. The index loads only once it is needed.
"use strict";

(() => {
  const ROOT = document.documentElement.dataset.root;
  const PAGE = 100;
  const WORDS_OF_A_LINE = 20;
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

  const lettersOf = (text) => text.toLowerCase().match(/\p{L}+/gu) ?? [];
  const spaced = (words) => ` ${words.join(" ")} `;

  /** An error's words and full stops, without its values: no placeholder, and nothing with a digit or a slash. */
  function skeletonOf(text) {
    const parts = text.replace(/<\w+>/g, " ").replace(/\.(?=\s|$)/g, " . ").split(/[\s'"()[\]{},=]+/);
    return parts.filter((part) => !/[\d/\\]/.test(part)).flatMap((part) => (part === "." ? part : lettersOf(part)));
  }

  function wordingOf(headline) {
    const whole = headline.replace(/\S*…$/, "");
    const codes = whole.match(/\b\d+\b/g) ?? []; // the numbers that masking has kept, as in HTTP 429
    const skeleton = skeletonOf(whole);
    return { text: headline.toLowerCase(), words: wordsOf(whole.replace(/<\w+>/g, " ")), skeleton, phrase: spaced(skeleton), codes, isCut: whole !== headline };
  }

  /** The columns are those of search_index in exports.py. */
  function unpack(index) {
    const spelled = (numbers) => numbers.map((number) => index.words[number]);
    const causes = index.causes.map(([url, headlines, size, line, isGeneric]) => {
      return { url, headline: headlines[0], about: `A cause in ${plural(size, "test")}`, wordings: headlines.map(wordingOf), line: line.toLowerCase(), isGeneric };
    });
    const tests = index.tests.map((row) => {
      const [url, name, suite, file, status, verdict, word, platforms, labels, owners, issues, hit, active, failures, lines, isOfThisWeek, ownError, assignees, cost] = row;
      const test = { url, name, suite, status, verdict, word, issues, active, failures, isOfThisWeek, cost, key: name.toLowerCase() };
      Object.assign(test, { platforms: spelled(platforms), labels: spelled(labels), owners: spelled(owners), assignees: spelled(assignees), lines: spelled(lines) });
      test.causes = hit.map((number) => causes[number]);
      test.error = ownError || test.causes[0]?.headline;
      test.triaged = test.labels.some((label) => index.triaged.includes(label));
      test.stem = wordsOf(name)[0];
      test.text = [name, suite, file, ...test.owners].join(" ").toLowerCase();
      test.line = ownError.toLowerCase();
      return test;
    });
    const issues = index.issues.map(([number, headline]) => ({ number, url: `issues/${number}/`, headline, about: `Issue #${number}` }));
    return { tests, causes, issues, repository: index.repository };
  }

  /** As people write it: 12, #12, GH-12, name#12, owner/name#12, Fixes #12, or its address. */
  function issueIn(query, repository) {
    const found = query.match(/^(?:[a-z]+:? +)?(?:([\w./-]*)#|gh-|\S*\/([\w.-]+\/[\w.-]+)\/issues\/)(\d+)\S*$|^(?:issue )?(\d+)$/i);
    const home = found && (found[1] ?? found[2])?.toLowerCase();
    const isHere = !home || !repository || [repository, ...repository.split("/"), "gh", "issue"].includes(home);
    return found && isHere ? Number(found[3] ?? found[4]) : null;
  }

  /** Reads the query as a pasted error, and returns ways to compare others with it. */
  function asError(query) {
    const said = query.replace(/(?:\w+\.)+(?=[A-Z]\w*(?::|$))/, "").split(/ at (?:\S+ ?\(|\S+:\d)| \+ +where /)[0]; // less its module and its stack
    const [skeleton, letters, given] = [skeletonOf(said), lettersOf(query), new Set(wordsOf(query))];
    const [phrase, allLetters] = [spaced(skeleton), spaced(letters)];
    const hasValues = /\d/.test(said);
    const hasCodes = (wording) => wording.codes.every((code) => given.has(code));

    // The query has that error after some prefix, or is a stretch of it.
    function isSame(wording) {
      const endsInIt = phrase.endsWith(wording.phrase) || phrase.endsWith(`${wording.phrase}. `);
      const holdsIt = wording.skeleton.length && (wording.isCut ? phrase.includes(wording.phrase) : endsInIt);
      return (holdsIt || (skeleton.length > 2 && wording.phrase.includes(phrase))) && (hasCodes(wording) || !hasValues);
    }

    // A line from a test's own page. Its letters are taken as in summary.py.
    function isLine(line) {
      if (!line) return !letters.length;
      return line.split(" ").length < WORDS_OF_A_LINE ? allLetters.endsWith(` ${line} `) : allLetters.includes(` ${line} `);
    }

    return { hasValues, hasCodes, isSame, isLine };
  }

  /** Returns the tests that match, what is related to them, and the tests that are only similar. */
  function search({ tests, causes, issues, repository }, query) {
    const number = issueIn(query, repository);
    const byIssue = { tests: tests.filter((test) => test.issues.includes(number)), related: issues.filter((each) => each.number === number), similar: [] };
    if (byIssue.tests.length || byIssue.related.length || /^#\d*$/.test(query)) return byIssue;

    const [words, lowered, error] = [wordsOf(query), query.toLowerCase(), asError(query)];
    const given = new Set(words);
    const share = (own) => own.filter((word) => given.has(word)).length / Math.max(own.length, 1);
    const hitBy = (some) => tests.filter((test) => test.causes.some((cause) => some.has(cause)));

    // By name. A few plain words may be an error's too, in any order.
    const isKeywords = words.length <= 3 && !error.hasValues && !query.includes(": ");
    const plain = tests.filter((test) => {
      const rest = words.filter((word) => !test.text.includes(word));
      const texts = isKeywords ? [test.line, ...test.causes.flatMap((cause) => cause.wordings.map(({ text }) => text))] : [];
      return (words.length && !rest.length) || texts.some((text) => rest.every((word) => text.includes(word)));
    });
    const named = plain.length ? [] : tests.filter((test) => given.has(test.stem) && (test.stem.includes("_") || lowered.includes(test.key)));

    // By error. Where its values are all that it says, other values make it only similar.
    const verbatim = new Set(causes.filter((cause) => cause.line.includes(lowered) || cause.wordings.some(({ text }) => text.includes(lowered))));
    const quoted = [...tests.filter((test) => test.line.includes(lowered)), ...hitBy(verbatim)];
    const same = new Set(causes.filter((cause) => cause.wordings.some(error.isSame)));
    const hasLine = (test) => test.lines.some(error.isLine) && test.causes.some((cause) => cause.wordings.some(error.hasCodes));
    const withIt = tests.filter((test) => test.causes.some((cause) => same.has(cause)) || hasLine(test));
    const isTelling = (cause) => !(cause.isGeneric && error.hasValues);

    const closeness = (test) => (given.has(test.stem) ? 1 + lowered.includes(test.key) + share(wordsOf(test.suite)) : 0);
    const found = [...named, ...quoted, ...withIt.filter((test) => test.causes.some(isTelling)), ...plain];
    const matches = new Set(found.map((test) => [closeness(test), test]).sort((a, b) => b[0] - a[0]).map(([, test]) => test));
    const related = [...new Set([...verbatim, ...[...same].filter(isTelling)])];
    if (matches.size || withIt.length) return { tests: [...matches], related, similar: named.length ? [] : withIt.filter((test) => !matches.has(test)) };

    const likeness = (cause) => Math.max(...cause.wordings.map(({ words }) => (share(words) >= 0.75 ? share(words) * words.length : 0)));
    const alike = causes.filter((cause) => likeness(cause) >= 3).sort((a, b) => likeness(b) - likeness(a));
    return { tests: [], related: [], similar: hitBy(new Set(alike.slice(0, 3))) };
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

  function show(tests, related, similar) {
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
    if (similar.length) {
      const rows = element("ul", { className: "rows", id: "similar-tests" }, ...similar.slice(0, PAGE).map(testRow));
      found.append(element("h2", {}, "A similar error, which may be unrelated"), rows);
    }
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
    const result = state.has("q") ? search(index, state.get("q").trim()) : { tests: index.tests, related: [], similar: [] };
    const filters = Object.entries(FILTERS).filter(([name]) => state.has(name));
    const fits = (test) => filters.every(([name, passes]) => passes(test, state.get(name))) && !(isWorklist && test.status === "enabled");
    const tests = result.tests.filter(fits);
    if (form.dataset.filter === "owner") {
      const isAssigned = (test) => test.assignees.includes(form.dataset.value); // the page's own order
      tests.sort((a, b) => isAssigned(b) - isAssigned(a) || b.cost - a.cost);
    }
    const order = Object.hasOwn(ORDERS, state.get("sort")) && ORDERS[state.get("sort")];
    show(order ? [...tests].sort(order) : tests, form.dataset.filter ? [] : result.related, result.similar.filter(fits));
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
