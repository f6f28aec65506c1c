// How the table of runs draws its cells. React treats a name as text, whatever it holds.
(() => {
  const element = (...parts) => window.React.createElement(...parts);

  window.dashAgGridComponentFunctions = {
    RunLink: ({ value, data }) =>
      element(window.dash_core_components.Link, { href: `/runs/${data.id}`, className: "link" }, value),
    Status: ({ value }) => element("span", { className: `status ${value}` }, value),
    Progress: ({ value, data }) =>
      element("div", { className: "cell-progress" }, value, element("div", { style: { "--done": `${100 * data.progress}%` } })),
  };

  // The grid keeps the focus on its cells, so Enter has to be passed on to a cell's link.
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches(".ag-cell")) target.querySelector("a")?.click();
  });

  window.dashAgGridFunctions = {
    byProgress: (_a, _b, first, second) => first.data.progress - second.data.progress,
    localTime: (seconds) =>
      new Date(1000 * seconds).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" }),
  };
})();
