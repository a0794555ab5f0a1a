const SQUARES_IN_A_PAGE = 1500;
const gravest = (members) => members.reduce((most, cell) => Math.max(most, cell.standing), 0);

// A heading for each run of neighbouring columns that agree in `fields`.
function headings(columns, fields, draw) {
  const runs = groupBy(columns, (column) => JSON.stringify(fields.map((field) => column[field])));
  return [...runs.values()].map((run) =>
    html("th", { colspan: run.length, scope: "col", class: run[0].first ? "first" : "" }, draw(run[0])),
  );
}

function square(row, column, members) {
  const place = html("td", { class: column.first ? "first" : "" });
  if (!members) return place;
  const { name, symbol } = standings[gravest(members)];
  const where = [row, column.kind.toLowerCase(), column.path, column.mode, column.setup].filter(Boolean).join(" · ");
  const label = `${where}: ${name}, ${counted(members.length, "cell")}`;
  const click = () => inspect(where, members);
  return fill(place, {}, [html("button", { class: name, title: label, "aria-label": label, click }, symbol)]);
}

function gridTable(shown) {
  const used = [...new Set(shown.map((cell) => cell.column))].sort((a, b) => a - b);
  const columns = used.map((index) => ({ ...data.columns[index], index }));
  columns.forEach((column, at) => {
    column.first = column.kind !== columns[at - 1]?.kind || column.setup !== columns[at - 1]?.setup;
  });
  const head = html(
    "thead",
    {},
    html("tr", { class: "setups" }, html("th", { rowspan: 3, class: "corner" }, data.rowTitle),
      headings(columns, ["kind", "setup"], (column) => html("div", {}, html("b", {}, column.kind), html("span", {}, column.setup)))),
    html("tr", {}, headings(columns, ["kind", "setup", "path"], (column) => column.path)),
    html("tr", { class: "modes" }, headings(columns, ["index"], (column) => column.mode)),
  );
  const rows = [...groupBy(shown, (cell) => cell.row)].map(([row, members]) => ({ row, members, standing: gravest(members) }));
  // Dozens of waived rows, such as the canaries', would fill the first screen, so they keep their place.
  const waived = rows.filter(({ standing }) => standings[standing].name === "waived");
  if (waived.length > 10) for (const row of waived) row.standing = data.standings.indexOf("pass");
  rows.sort((a, b) => b.standing - a.standing);
  const body = html("tbody");
  const pageSize = Math.min(100, Math.ceil(SQUARES_IN_A_PAGE / columns.length));
  const more = paged(body, rows, pageSize, ({ row, members }) => {
    const squares = groupBy(members, (cell) => cell.column);
    const name = html("button", { title: row, click: () => inspect(row, members) }, row);
    return html("tr", {}, html("th", { scope: "row" }, name), columns.map((column) => square(row, column, squares.get(column.index))));
  });
  return [html("div", { class: "scroll" }, html("table", {}, head, body)), more];
}

// The failures below the grid follow its filters.
function showFailuresAmong(shown) {
  const failures = new Set(shown.map((cell) => cell.failure));
  const blocks = [...document.querySelectorAll("[data-failure]")];
  for (const block of blocks) block.hidden = !failures.has(Number(block.dataset.failure));
  const hidden = blocks.filter((block) => block.hidden).length;
  const note = document.getElementById("filtered");
  if (note) note.textContent = hidden ? `The grid's filters hide ${counted(hidden, "failure")}.` : "";
}

function drawGrid(panel) {
  const search = html("input", { type: "search", name: "Search", placeholder: "name or message", input: draw });
  const filters = data.facets
    .map((name, index) => ({ name, index, values: new Set(cells.map((cell) => cell.facets[index]).filter(Boolean)) }))
    .filter(({ values }) => values.size > 1)
    .map(({ name, index, values }) => ({
      name,
      index,
      select: html("select", { name, change: draw }, option("", "all"), [...values].sort().map((value) => option(value))),
    }));
  const count = html("output", { id: "count" });
  const place = html("div");
  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = filters.map(({ index, select }) => [index, select.value]).filter(([, value]) => value);
    const mentions = (cell, word) => (cell.searched ??= `${cell.name} ${cell.message}`.toLowerCase()).includes(word);
    const shown = cells.filter(
      (cell) => chosen.every(([index, value]) => cell.facets[index] === value) && words.every((word) => mentions(cell, word)),
    );
    count.textContent = `${shown.length.toLocaleString("en")} of ${counted(cells.length, "cell")}`;
    place.replaceChildren(...(shown.length ? gridTable(shown) : [html("p", { class: "note" }, "No cell matches.")]));
    showFailuresAmong(shown);
  }
  const key = standings.map(({ name }, standing) => standing > 0 && badge(standing, name)).reverse();
  const hint = html("span", { class: "note" }, "A square shows its worst cell; choose one for details. Below a path are its JIT modes.");
  panel.replaceChildren(
    html("div", { class: "filters" }, html("label", {}, "Search", search), filters.map(({ name, select }) => html("label", {}, name, select)), count),
    place,
    html("div", { class: "key" }, key, hint),
  );
  document.querySelector("#failures h2")?.after(html("p", { class: "note", id: "filtered" }));
  draw();
}
