"use strict";

const REFRESH_MS = 10000;
const PATIENCE_MS = 15000;
const TYPING_MS = 150;

const page = document.getElementById("page");
const offline = document.getElementById("offline");
let heardAt = Date.now();
let asking = null;
let typing;

function keyOf(node) {
  return node.id || node.dataset?.key;
}

// Changes only what differs, so that a selection, the focus and open details survive a refresh.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
    else node.removeAttribute(name);
  }
  patchChildren(node, fresh);
}

// A row or a command is matched by its key and never by its place. Otherwise a focused Copy
// button would come to stand for another finding's command.
function patchChildren(node, fresh) {
  const identity = (child) => `${child.nodeName} ${keyOf(child) ?? ""}`;
  const unused = new Map();
  for (const child of node.childNodes) {
    if (!unused.has(identity(child))) unused.set(identity(child), []);
    unused.get(identity(child)).push(child);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = unused.get(identity(child))?.shift();
    if (kept) patch(kept, child);
    return kept ?? child;
  });
  [...unused.values()].flat().forEach((child) => child.remove());
  // Moving an element takes the focus from it, so the others are moved around that one.
  const focused = wanted.findIndex((child) => child.contains(document.activeElement));
  let next = null;
  for (let at = wanted.length - 1; at >= 0; at--) {
    const child = wanted[at];
    const inPlace = child.parentNode === node && child.nextSibling === next;
    if (at !== focused && !inPlace) node.insertBefore(child, next);
    next = child;
  }
}

function showLocalTimes(root) {
  const clock = { hour: "numeric", minute: "2-digit" };
  const today = new Intl.DateTimeFormat([], clock);
  const thisWeek = new Intl.DateTimeFormat([], { weekday: "short", ...clock });
  const other = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
  const now = new Date();
  for (const element of root.querySelectorAll("time")) {
    const time = new Date(element.dateTime);
    const isToday = time.toDateString() === now.toDateString();
    const isNear = time < now && now - time < 6 * 24 * 3600 * 1000;
    element.textContent = (isToday ? today : isNear ? thisWeek : other).format(time);
    element.title = element.dateTime;
  }
}

function inWords(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

// `status` is that of the answer, if one came.
function showOffline(status) {
  let [title, cause] = ["Not answering", "landwatch is not answering."];
  if (status === 401) [title, cause] = ["Sign in", "The token has changed. Sign in again."];
  else if (status) [title, cause] = ["Not updating", `The refresh got HTTP ${status}, and no page.`];
  document.title = `${title} · landwatch`;
  document.getElementById("offline-cause").textContent = cause;
  document.getElementById("offline-age").textContent = inWords(Date.now() - heardAt);
  document.getElementById("sign-in").hidden = status !== 401;
  offline.hidden = false;
}

// Not location.href: fetch refuses an address that holds a password.
function address() {
  return location.origin + location.pathname + location.search;
}

async function refresh() {
  asking?.abort();
  const mine = (asking = new AbortController());
  const patience = setTimeout(() => mine.abort(), PATIENCE_MS);
  try {
    // The header asks for a 401 that opens no password dialog, which would hold up the request.
    const headers = { "X-Requested-With": "fetch" };
    const response = await fetch(address(), { headers, signal: mine.signal });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok || !fresh.getElementById("page")) return showOffline(response.status);
    showLocalTimes(fresh);
    patch(page, fresh.getElementById("page"));
    document.title = fresh.title;
    heardAt = Date.now();
    offline.hidden = true;
  } catch {
    if (asking === mine) showOffline();
  } finally {
    clearTimeout(patience);
    if (asking === mine) asking = null;
  }
}

function refreshIfIdle() {
  // After a sleep, or in a tab that the browser froze, the page is old before any request fails.
  if (offline.hidden && Date.now() - heardAt > 12 * REFRESH_MS) showOffline();
  if (!asking) refresh();
}

function withSearch(link, words) {
  const url = new URL(link, address());
  if (words.trim()) url.searchParams.set("q", words.trim());
  else url.searchParams.delete("q");
  return url;
}

// The server filters, since the page holds only the first rows of a long list.
function filter(words) {
  for (const link of page.querySelectorAll("[data-keeps-filter]")) {
    link.href = withSearch(link.getAttribute("href"), words);
  }
  clearTimeout(typing);
  typing = setTimeout(() => {
    history.replaceState(null, "", withSearch(address(), words).search || "?");
    refresh();
  }, TYPING_MS);
}

async function copy(button) {
  const code = button.previousElementSibling;
  let copied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // Browsers keep the clipboard from a page on plain HTTP, except on localhost.
    getSelection().selectAllChildren(code);
    copied = document.execCommand("copy");
  }
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

showLocalTimes(document);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".command button")) copy(target);
  if (target.id === "sign-in") location.assign(address());
});
if (page) {
  page.addEventListener("input", ({ target }) => filter(target.value));
  page.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("visibilitychange", () => document.hidden || refreshIfIdle());
  setInterval(refreshIfIdle, REFRESH_MS);
}
