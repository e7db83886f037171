// The transcript reader. Users' text reaches the page only as text nodes, never as markup.
const PAGE = 200; // lines on show at once, so that a long dialogue or a common word stays quick
const MAX_MARKS = 100; // in one line
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const fold = (text) =>
  text.replace(/[’‘ʼ´`]/g, "'").replace(/[“”„«»]/g, '"').replace(/[‐‑]/g, "-").replace(/İ/g, "i")
    .normalize("NFKC").toLowerCase().replace(/ς/g, "σ");

// A letter or digit of a script that sets its words apart. In the others, any stretch can be a word.
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"];
const LETTER = `(?![ー${UNSPACED.map((script) => `\\p{sc=${script}}`).join("")}])[\\p{L}\\p{N}\\p{M}]`;

// Whole words, in folded text. A star stands for the rest of a word.
function patternOf(typed) {
  const query = fold(typed);
  let source = query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+");
  if (/[^*\s]/.test(query)) source = source.replace(/(\\\*)+/g, `(?:${LETTER}|\\*){0,40}`);
  if (new RegExp(`^${LETTER}`, "u").test(query)) source = `(?<!${LETTER})${source}`;
  if (new RegExp(`${LETTER}$`, "u").test(query)) source = `${source}(?!${LETTER})`;
  return new RegExp(source, "gu");
}

async function unpack() {
  const binary = atob(byId("packed").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack();
const size = data.texts.length;
const taught = new Set(data.taught);

// A page of reading is a dialogue, or a stretch of a long one.
const stretches = data.starts.flatMap((start, dialogue) => {
  const end = data.starts[dialogue + 1] ?? size;
  const parts = Math.ceil((end - start) / PAGE);
  return Array.from({ length: parts }, (_, part) => {
    const from = start + part * PAGE;
    return { dialogue, part, parts, from, to: Math.min(from + PAGE, end) };
  });
});

let folded = null; // the texts as they are searched, made at the first search
let results = null; // { rows, pattern, page, left } while there is a search or a chosen act
let reading = 0; // the stretch on show, or null while the results are

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function highlighted(text) {
  if (!results?.pattern) return [text];
  // Folding changes lengths, so each place in the folded text remembers the letter that it came from.
  const letters = text.match(/.[\p{M}ﾞﾟ]*/gsu) ?? [];
  const parts = letters.map(fold);
  const origins = parts.flatMap((part, letter) => Array(part.length).fill(letter));
  const pieces = [];
  let done = 0;
  for (const match of parts.join("").matchAll(results.pattern)) {
    const [from, to] = [Math.max(origins[match.index], done), origins[match.index + match[0].length - 1] + 1];
    pieces.push(letters.slice(done, from).join(""), element("mark", "", letters.slice(from, to).join("")));
    done = to;
    if (pieces.length > 2 * MAX_MARKS) break;
  }
  return [...pieces, letters.slice(done).join("")];
}

function line(row, ...extras) {
  const act = data.acts[row];
  const doubtful = data.confidence[row] < data.doubtful;
  const badge = element("bdi", doubtful ? "badge doubtful" : "badge", data.actNames[act]);
  badge.title = `${data.actTitles[act]} (confidence ${data.confidence[row]}%)`;
  const text = element("span", "text", ...highlighted(data.texts[row]));
  text.dir = "auto";
  const speaker = element("bdi", "speaker", data.speakerNames[data.speakers[row]]);
  const hint = element("bdi", "hint", taught.has(row) ? "✓ your label" : data.actTitles[act].slice(data.actNames[act].length));
  const item = element("li", "", badge, speaker, text, hint, ...extras);
  item.style.setProperty("--act", data.actColours[act]);
  return item;
}

function show(items, status, page, numPages) {
  byId("lines").replaceChildren(...items);
  byId("lines").scrollTop = 0;
  byId("status").textContent = status;
  byId("previous").disabled = page <= 0;
  byId("next").disabled = page >= numPages - 1;
  byId("back").hidden = !results || reading === null;
}

function showStretch(index, chosenRow) {
  reading = index;
  if (!stretches.length) return show([], "No utterances.", 0, 0);
  const { dialogue, part, parts, from, to } = stretches[index];
  const items = Array.from({ length: to - from }, (_, i) => line(from + i));
  const where = `Dialogue ${count(dialogue + 1)} of ${count(data.starts.length)}`;
  const which = parts > 1 ? `, part ${count(part + 1)} of ${count(parts)}` : "";
  show(items, `${where}${which}: ${data.dialogues[dialogue]}`, index, stretches.length);
  const chosen = items[chosenRow - from];
  if (chosen) {
    Object.assign(chosen, { className: "chosen", tabIndex: -1 }).focus({ preventScroll: true });
    byId("lines").scrollTop = chosen.offsetTop - byId("lines").clientHeight / 3;
  }
}

function showResults(page) {
  [reading, results.page] = [null, page];
  const { rows } = results;
  const items = rows.slice(page * PAGE, (page + 1) * PAGE).map((row, item) => {
    const open = element("button", "", "In context");
    open.onclick = () => leaveResults(row, item);
    return line(row, open);
  });
  const shown = rows.length > PAGE ? `, showing ${count(page * PAGE + 1)} to ${count(page * PAGE + items.length)}` : "";
  const found = `${count(rows.length)} utterance${rows.length === 1 ? "" : "s"}${shown}`;
  const tip = !rows.length && /^[\p{Cased}\d]+$/u.test(byId("query").value) ? ". End with * to find longer words." : "";
  show(items, found + tip, page, Math.ceil(rows.length / PAGE));
}

function leaveResults(row, item) {
  results.left = { item, scroll: byId("lines").scrollTop, hash: location.hash };
  // The browser's own Back button then returns to the results too.
  if (!history.state?.inContext) history.pushState({ inContext: true }, "");
  showStretch(stretches.findIndex(({ to }) => row < to), row);
}

function returnToResults() {
  if (!results || reading === null) return;
  const { item, scroll } = results.left;
  showResults(results.page);
  (byId("lines").children[item]?.querySelector("button") ?? byId("query")).focus({ preventScroll: true });
  byId("lines").scrollTop = scroll;
}

function search() {
  const [typed, act] = [byId("query").value.trim(), byId("act").value];
  const named = typed ? data.dialogues.indexOf(typed) : -1;
  Object.assign(byId("named"), {
    hidden: named < 0,
    textContent: `Open dialogue ${typed}`,
    onclick: () => leaveResults(data.starts[named]),
  });
  if (!typed && !act) {
    results = null;
    return showStretch(reading ?? 0);
  }
  const pattern = typed ? patternOf(typed) : null;
  if (pattern) folded ??= data.texts.map(fold);
  const rows = [];
  for (let row = 0; row < size; row++) {
    if (act && data.acts[row] !== Number(act)) continue;
    if (!pattern || folded[row].search(pattern) >= 0) rows.push(row);
  }
  results = { rows, pattern };
  showResults(0);
}

const turn = (step) => () => (reading === null ? showResults(results.page + step) : showStretch(reading + step));
byId("previous").onclick = turn(-1);
byId("next").onclick = turn(1);
byId("back").onclick = returnToResults;
byId("lines").onkeydown = ({ key }) => key === "Escape" && returnToResults();
// On its way back the browser moves the focus itself, so ours must come after.
onpopstate = ({ state }) => !state && location.hash === results?.left?.hash && setTimeout(returnToResults);
byId("query").oninput = byId("act").onchange = search;
for (const link of document.querySelectorAll("a[data-act]")) {
  link.onclick = () => {
    [byId("query").value, byId("act").value] = ["", link.dataset.act];
    search();
  };
}
data.actTitles.forEach((title, act) => byId("act").add(new Option(title, act)));
const longestName = data.actNames.reduce((longest, name) => Math.max(longest, name.length), 0);
byId("lines").style.setProperty("--tag", `${Math.min(1.4 + 0.6 * longestName, 10)}rem`);
search();
