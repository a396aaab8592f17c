// Starts every download at once, shows how far they are, and says so if one fails.
(({ downloads, core, worker }) => {
  const root = document.documentElement;
  const byId = (id) => document.getElementById(id);
  root.dataset.page = /^#(fit|plan)$/.exec(location.hash)?.[1] ?? "explore";
  root.toggleAttribute("data-embed", new URLSearchParams(location.search).has("embed"));

  // Until Python has read a link, the numbers on show are not the link's.
  root.toggleAttribute("data-linked", location.hash.includes("="));

  // Files may be dropped on any page, even before Python runs. They wait here for the Fit page.
  window.immDropped = [];
  for (const type of ["dragover", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      if (type !== "drop" || root.hasAttribute("data-embed")) return;
      immDropped.push([...event.dataTransfer.files]);
      location.hash = root.dataset.page = "fit";
      byId("loading-bar").labels[0].textContent = "Starting Python. Your files will then be opened…";
    });
  }

  window.immFailed = (reason) => {
    if (root.dataset.ready) return;
    root.dataset.failed = "true";
    byId("failure-reason").textContent = reason;
  };
  addEventListener("unhandledrejection", (event) => immFailed(String(event.reason)));

  const total = Object.values(downloads).reduce((sum, size) => sum + size);
  let received = 0;
  let stall;
  const expectMore = () => {
    clearTimeout(stall);
    // Scripts are not counted, so the wait goes on after the last byte, until the page is ready.
    stall = setTimeout(immFailed, 30000, "Nothing has arrived for 30 seconds.");
  };
  const count = async (response, size) => {
    if (!response.ok) throw new Error(`${response.status} for ${response.url}`);
    const reader = response.body.getReader();
    for (let part; !(part = await reader.read()).done; size -= part.value.length) {
      received += part.value.length;
      byId("loading-bar").value = (0.85 * received) / total;
      expectMore();
    }
    if (size) throw new Error(`${response.url} is incomplete`);
  };

  // PyScript and Pyodide ask for these files one after another; hand them the early responses.
  const early = new Map();
  const network = window.fetch;
  window.fetch = (url, options) => {
    const address = new URL(url.url ?? url, location.href).href;
    const response = early.get(address) ?? network(url, options);
    early.delete(address);
    return response;
  };

  for (const [path, size] of Object.entries(downloads)) {
    const pending = network(path).then((response) => (count(response.clone(), size), response));
    early.set(new URL(path, location.href).href, pending);
  }
  expectMore();

  // Fit and Plan need a worker. It starts beside the page's own Python, which then asks for it.
  let workers = 0;
  const startWorker = () => {
    const script = document.createElement("script");
    const name = `imm-worker-${++workers}`;
    for (const pair of Object.entries({ ...worker, type: "py", worker: "", name })) script.setAttribute(...pair);
    return document.body.appendChild(script);
  };
  let waiting;
  const startEarly = () => workers || (waiting = startWorker());
  window.immWorker = () => {
    const script = waiting ?? startWorker();
    waiting = null;
    return script;
  };
  if (root.dataset.page !== "explore") startEarly();
  for (const link of document.querySelectorAll('.top [href="#fit"], .top [href="#plan"]')) {
    link.addEventListener("pointerenter", startEarly);
  }
  import(core);
})(LOADER_SETTINGS);
