// The transcript reader. Users' text reaches the page only as text nodes, never as markup.
const PAGE = 200; // lines on show at once, so that a long dialogue or a common word stays quick
const MAX_MARKS = 100; // in one line
const DOUBTFUL = 50; // percent
const byId = (id) => document.getElementById(id);
const colours = byId("transcripts").dataset.colours.split(" ");
const count = (number) => number.toLocaleString("en");
const fold = (text) => text.normalize("NFKC").toLowerCase();

async function unpack() {
  const binary = atob(byId("packed").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack();
const size = data.texts.length;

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
let results = null; // { rows, page } while there is a search or a chosen act
let reading = 0; // the stretch on show, or null while the results are

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function highlighted(text) {
  const query = byId("query").value.trim();
  if (!query) return [text];
  const pattern = new RegExp(`(${query.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")})`, "i");
  const pieces = text.split(pattern);
  if (pieces.length > 2 * MAX_MARKS) return [text];
  return pieces.map((piece, i) => (i % 2 ? element("mark", "", piece) : piece));
}

const hint = (row) => element("bdi", "hint", data.actWords[data.acts[row]]);

function line(row, extra) {
  const act = data.acts[row];
  const doubtful = data.confidence[row] < DOUBTFUL;
  const badge = element("bdi", doubtful ? "badge doubtful" : "badge", data.actNames[act]);
  badge.title = `${data.actTitles[act]} (confidence ${data.confidence[row]}%)`;
  const text = element("span", "text", ...highlighted(data.texts[row]));
  text.dir = "auto";
  const speaker = element("bdi", "speaker", data.speakerNames[data.speakers[row]]);
  const item = element("li", "", badge, speaker, text, extra);
  item.style.setProperty("--act", colours[act % colours.length]);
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
  const items = Array.from({ length: to - from }, (_, i) => line(from + i, hint(from + i)));
  const where = `Dialogue ${count(dialogue + 1)} of ${count(data.starts.length)}`;
  const which = parts > 1 ? `, part ${count(part + 1)} of ${count(parts)}` : "";
  show(items, `${where}${which}: ${data.dialogues[dialogue]}`, index, stretches.length);
  const chosen = items[chosenRow - from];
  if (chosen) {
    chosen.classList.add("chosen");
    byId("lines").scrollTop = chosen.offsetTop - byId("lines").clientHeight / 3;
  }
}

function showResults(page) {
  [reading, results.page] = [null, page];
  const { rows } = results;
  const items = rows.slice(page * PAGE, (page + 1) * PAGE).map((row) => {
    const open = element("button", "", "In context");
    open.onclick = () => showStretch(stretches.findIndex(({ to }) => row < to), row);
    return line(row, open);
  });
  const shown = rows.length > PAGE ? `, showing ${count(page * PAGE + 1)} to ${count(page * PAGE + items.length)}` : "";
  const found = `${count(rows.length)} utterance${rows.length === 1 ? "" : "s"}${shown}`;
  show(items, found, page, Math.ceil(rows.length / PAGE));
}

function search() {
  const typed = byId("query").value.trim();
  const [query, act] = [fold(typed), byId("act").value];
  if (!query && !act) {
    results = null;
    return showStretch(reading ?? 0);
  }
  if (query) folded ??= data.texts.map(fold);
  const named = data.starts[data.dialogues.indexOf(typed)];
  const rows = [];
  for (let row = 0; row < size; row++) {
    if (act && data.acts[row] !== Number(act)) continue;
    if (query && row === named) rows.unshift(row);
    else if (!query || folded[row].includes(query)) rows.push(row);
  }
  results = { rows };
  showResults(0);
}

const turn = (step) => () => (reading === null ? showResults(results.page + step) : showStretch(reading + step));
byId("previous").onclick = turn(-1);
byId("next").onclick = turn(1);
byId("back").onclick = () => showResults(results.page);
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
