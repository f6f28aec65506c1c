// The SVG, PNG and CSV buttons of a figure's card.
(() => {
  /** A trace may name the columns of its customdata; otherwise its points or cells are listed. */
  function rowsOf(traces) {
    const tables = traces.filter((trace) => trace.meta?.columns);
    if (tables.length) {
      const rows = tables.flatMap((trace) => trace.customdata.map((row) => [trace.name, ...row]));
      return [["series", ...tables[0].meta.columns], ...rows];
    }
    if (traces[0]?.dimensions) {
      const axes = traces[0].dimensions;
      return [axes.map(({ name }) => name), ...axes[0].values.map((_, i) => axes.map(({ values }) => values[i]))];
    }
    if (traces[0]?.z) {
      const cells = ({ name, x, y, z }) => z.flatMap((row, i) => row.map((v, j) => [name, y?.[i] ?? i, x?.[j] ?? j, v]));
      return [["series", "row", "column", "value"], ...traces.flatMap(cells)];
    }
    const points = ({ name, x, y }) => x.map((at, i) => [name, at, y[i]]).filter(([, at]) => at !== null);
    return [["series", "x", "y"], ...traces.flatMap(points)];
  }

  function saveCsv(plot, filename) {
    const cell = (value) => (typeof value === "string" && value.includes(",") ? `"${value}"` : (value ?? ""));
    const text = rowsOf(plot.data).map((row) => `${row.map(cell).join(",")}\n`);
    const href = URL.createObjectURL(new Blob(text, { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: `${filename}.csv` }).click();
    URL.revokeObjectURL(href);
  }

  document.addEventListener("click", ({ target }) => {
    const card = target.closest("button.download")?.closest(".card");
    const plot = card?.querySelector(".js-plotly-plot");
    if (!plot) return;
    const filename = card.querySelector("h2").textContent.toLowerCase().replace(/\W+/g, "-");
    const format = target.value;
    if (format === "csv") return saveCsv(plot, filename);
    const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 3 : 1 };
    const onPaper = { data: plot.data, layout: { ...plot.layout, paper_bgcolor: "white" } };
    window.Plotly.downloadImage(onPaper, { format, filename, ...size });
  });
})();
