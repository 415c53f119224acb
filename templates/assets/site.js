// What every page gains from JavaScript: relative times, a warning when the data is old, and copy buttons.
"use strict";

const UNITS = [["day", 864e5], ["hour", 36e5], ["minute", 6e4]];
const WORDS = new Intl.RelativeTimeFormat("en");

/** Older than a month, the date says more. */
function makeRelative(element) {
  const age = Date.now() - Date.parse(element.dateTime);
  element.title = new Date(element.dateTime).toUTCString();
  if (age < 0 || age > 2592e6) return;
  const [unit, length] = UNITS.find(([, size]) => age >= size) ?? [];
  element.textContent = unit ? WORDS.format(-Math.floor(age / length), unit) : "a moment ago";
}

async function copy(button) {
  const source = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source); // no clipboard here: leave it ready for Ctrl-C
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

for (const time of document.querySelectorAll("time[data-as-of]")) time.dateTime = window.sitegenDataAsOf ?? time.dateTime;
document.querySelectorAll("time").forEach(makeRelative);

// The build cannot know when it will be read, and a schedule that has stopped is what must not go unseen.
const stale = document.getElementById("old-data");
if (stale && Date.now() - Date.parse(stale.querySelector("time").dateTime) > stale.dataset.hours * 36e5) stale.hidden = false;

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", () => copy(button));
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  (document.querySelector("#finder input") ?? document.querySelector("[name=q]"))?.focus();
});
