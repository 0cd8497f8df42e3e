"use strict";

const REFRESH_MS = 10000;
const PATIENCE_MS = 15000;

const page = document.getElementById("page");
const offline = document.getElementById("offline");
let heardAt = Date.now();
let asking = false;

// Changes only what differs, so that a selection, the focus and open details survive a refresh.
function patch(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName || node.nodeType !== Node.ELEMENT_NODE) {
    node.replaceWith(fresh);
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
    else node.removeAttribute(name);
  }
  const children = [...node.childNodes];
  const wanted = [...fresh.childNodes];
  wanted.forEach((child, at) => (children[at] ? patch(children[at], child) : node.append(child)));
  children.slice(wanted.length).forEach((child) => child.remove());
}

function inWords(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

function showOffline() {
  document.getElementById("offline-age").textContent = inWords(Date.now() - heardAt);
  document.title = "Not answering · landwatch";
  offline.hidden = false;
}

async function refresh() {
  // After a sleep, or in a tab that the browser froze, the page is old before any request fails.
  if (Date.now() - heardAt > 12 * REFRESH_MS) showOffline();
  if (asking) return;
  asking = true;
  try {
    // Not location.href: fetch refuses an address that holds a password.
    const address = location.origin + location.pathname + location.search;
    const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok || !fresh.getElementById("page")) throw new Error("not the status page");
    patch(page, fresh.getElementById("page"));
    document.title = fresh.title;
    heardAt = Date.now();
    offline.hidden = true;
  } catch {
    showOffline();
  } finally {
    asking = false;
  }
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

page.addEventListener("click", ({ target }) => target.matches(".command button") && copy(target));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
setInterval(refresh, REFRESH_MS);
