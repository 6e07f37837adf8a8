// Plays one search. Its id stays in the address, so a reload or a shared link resumes it.
// Metadata is anyone's text: it goes in by textContent and attributes, never as HTML.

import { call, pictureAddress } from "./api.js";

const KEYS = [..."1234567890abcdeg"];
const WARMTH = ["Cold", "Cool", "Warm", "Hot"];
const HEADINGS = {
  SEARCH_STATE_OPEN: "Which is closest to what you have in mind?",
  SEARCH_STATE_FOUND: "Found it",
  SEARCH_STATE_CONFIDENT: "This is the nearest",
  SEARCH_STATE_OUT_OF_SCREENS: "Out of screens: this is the best guess",
  SEARCH_STATE_NO_CANDIDATES: "There is nothing to show",
  SEARCH_STATE_GIVEN_UP: "This search was given up",
  SEARCH_STATE_EXPIRED: "This search has expired",
};

const $ = (id) => document.getElementById(id);
const address = new URL(location);
let search, shownAt, busy;

// Talking to Warmer

function open() {
  const searchId = new URLSearchParams(location.hash.slice(1)).get("search");
  if (searchId) return act("NextQuery", { searchId });
  if (address.searchParams.has("catalog")) return start();
  $("setup").hidden = false;
}

function start() {
  const { catalog, choices = 8 } = Object.fromEntries(address.searchParams);
  return act("StartSearch", { catalog, choices });
}

function answer(verdict) {
  const timeTaken = `${((performance.now() - shownAt) / 1000).toFixed(3)}s`;
  return act("SubmitAnswer", { searchId: search.id, queryId: search.query.id, timeTaken, ...verdict });
}

async function act(method, request) {
  if (busy) return;
  $("items").ariaBusy = busy = true;
  $("problem").textContent = "";
  try {
    show(await call(method, request));
  } catch (error) {
    // The search may have moved on in another tab, or with an answer whose reply was lost.
    if (search) await call("NextQuery", { searchId: search.id }).then(show, () => {});
    $("setup").hidden = Boolean(search) && error.code !== "unauthenticated";
    $("setup").elements.catalog.value = address.searchParams.get("catalog");
    $("problem").textContent = error.message;
    if (error.code === "not_found" && !search) history.replaceState(null, "", location.search);
  }
  $("items").ariaBusy = busy = false;
}

// Showing a search

function show(reply) {
  search = reply;
  shownAt = performance.now();
  address.searchParams.set("catalog", search.catalog);
  address.hash = new URLSearchParams({ search: search.id });
  history.replaceState(null, "", address);

  const { query, result, screens = 0 } = search;
  $("catalog").textContent = search.catalog;
  $("heading").textContent = HEADINGS[search.state];
  $("status").textContent = query ? `Screen ${screens}` : `${screens} screen${screens === 1 ? "" : "s"}`;
  const items = query?.items ?? [];
  const rows = items.length > 12 ? 3 : items.length > 4 ? 2 : 1;
  $("items").style.setProperty("--columns", Math.max(Math.ceil(items.length / rows), 3));
  $("items").replaceChildren(...items.map(card));
  $("items").classList.remove("finding");
  $("result").replaceChildren(...(result ? face(result) : []));
  if (result && $("result").textContent !== result.id) $("result").append(element("detail", result.id));
  $("result").hidden = !result;
  $("undo").disabled = !search.lastAnsweredQueryId;
  $("restart").classList.toggle("primary", !query);
  $("skip").hidden = $("keys").hidden = !query;
  $("controls").hidden = false;
  $("setup").hidden = true;
  showWarmth();
  $("heading").focus(); // The button that had the focus is gone, and a screen reader starts here.
}

/** The chance that the target is among the guesses, on a log scale from 1 in 1,000. */
function showWarmth() {
  const chance = (search.guesses ?? []).reduce((sum, guess) => sum + (guess.probability ?? 0), 0);
  const warmth = Math.min(Math.max(1 + Math.log10(chance) / 3, 0), 0.999);
  const word = WARMTH[Math.floor(warmth * WARMTH.length)];
  $("warmth").hidden = !search.query || !chance;
  $("meter").style.setProperty("--warmth", warmth);
  $("meter").ariaValueNow = warmth.toFixed(2);
  $("meter").ariaValueText = $("warmth-word").textContent = word;
}

function card(item, place) {
  const card = $("card").content.cloneNode(true);
  const [pick, key, found] = card.firstElementChild.children;
  pick.append(...face(item));
  pick.ariaKeyShortcuts = key.textContent = KEYS[place];
  pick.title = pick.textContent;
  pick.ariaLabel = `Closest: ${pick.textContent}`;
  found.ariaLabel = `That’s it: ${pick.textContent}`;
  // The second click of a double click would land on the next screen, unseen.
  pick.onclick = (click) => click.detail > 1 || answer({ closest: [item.id] });
  found.onclick = (click) => click.detail > 1 || answer({ found: item.id });
  return card;
}

/** An item as its `image`, `color` and `label`; without those, as its id and other fields. */
function face(item) {
  const { label, image, color, ...others } = JSON.parse(item.metadataJson || "{}", exactly);
  const look = element("look");
  const parts = [look, element("label", text(label ?? "") || item.id)];
  if (typeof color === "string" && /^#[0-9a-f]{6}$/i.test(color)) look.style.backgroundColor = color;
  if (image && typeof image === "string") {
    const picture = look.appendChild(Object.assign(new Image(), { alt: "" }));
    picture.onload = () => URL.revokeObjectURL(picture.src);
    picture.onerror = () => picture.remove();
    pictureAddress(image, search.id, item.id).then((src) => (picture.src = src), picture.onerror);
  } else if (!look.style.backgroundColor) {
    const fields = Object.entries({ ...others, color }).filter(([, value]) => value != null);
    const details = fields.slice(0, 4).map(([name, value]) => ` ${name}: ${text(value)}`);
    parts.push(...details.map((detail) => element("detail", detail)));
  }
  return parts;
}

/** A 64-bit integer keeps its digits, which a JavaScript number would round. */
function exactly(name, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}

function text(value) {
  if (Array.isArray(value)) return value.map(text).join(", ").slice(0, 300);
  return (typeof value === "object" ? JSON.stringify(value) : String(value)).slice(0, 300);
}

function element(className, textContent = "") {
  return Object.assign(document.createElement("span"), { className, textContent, dir: "auto" });
}

// Listening to the person

$("skip").onclick = () => answer({ skip: true });
$("undo").onclick = () => act("UndoAnswer", { searchId: search.id, queryId: search.lastAnsweredQueryId });
$("restart").onclick = async () => {
  if (search.query) await act("EndSearch", { searchId: search.id });
  start();
};

$("setup").onsubmit = (event) => {
  event.preventDefault();
  const { catalog, key } = Object.fromEntries(new FormData(event.target));
  address.searchParams.set("catalog", catalog);
  if (key) sessionStorage.apiKey = key;
  open();
};

onkeydown = (event) => {
  if (!$("setup").hidden || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const mode = $("items").classList;
  const card = $("items").children[KEYS.indexOf(key)];
  if (card) card.querySelector(mode.contains("finding") ? ".found" : ".pick").click();
  else if (key === "f") mode.toggle("finding");
  else if (key === "escape") mode.remove("finding");
  else if (key === "s" && search?.query) $("skip").click();
  else if (key === "u" && search) $("undo").click();
};

onhashchange = open;
open();
