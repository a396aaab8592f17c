// Keeps one whole release for offline use. `imm build` puts RELEASE and FILES above this line.
const home = new URL("./", location).href;
// An embed registers for its own address, query included, and keeps only what the explorer needs.
const embedded = registration.scope !== home;
const BEYOND_THE_EXPLORER = /^guide\/|\/(worker|examples)[^/]*$|\.txt$/;
// Sites of one GitHub account share their storage.
const prefix = `imm ${registration.scope} `;
const current = prefix + RELEASE;
const ours = async () => (await caches.keys()).filter((name) => name.startsWith(prefix));

// Any stored copy of such a file will do. The others must be this release's own.
const namesItsContent = (address) => /\/(app|runtime)-[0-9a-f]{12}\/[^/]+$/.test(address);

async function stored(address) {
  for (const cacheName of namesItsContent(address) ? await ours() : [current]) {
    const response = await caches.match(address, { cacheName });
    if (response) return response;
  }
}

async function store(cache, path, integrity) {
  const address = new URL(path, home).href;
  const freshness = namesItsContent(address) ? "default" : "reload";
  // A file with another hash rejects here, and the release is then not installed at all.
  const response = (await stored(address)) ?? (await fetch(address, { integrity, cache: freshness }));
  await cache.put(address, response);
}

self.addEventListener("install", (event) => {
  const files = FILES.filter(([path]) => !(embedded && BEYOND_THE_EXPLORER.test(path)));
  const storeAll = (cache) => Promise.all(files.map((file) => store(cache, ...file)));
  event.waitUntil(caches.open(current).then(storeAll));
});

self.addEventListener("activate", (event) => event.waitUntil(clients.claim()));

// A tab that still runs an old release may yet ask for its files, so they stay until it is gone.
async function dropOldReleases() {
  const tabs = await clients.matchAll();
  if (tabs.length > 1 || registration.installing || registration.waiting) return;
  for (const name of await ours()) if (name !== current) await caches.delete(name);
}

self.addEventListener("message", (event) => {
  if (event.data === "take over") skipWaiting();
  if (event.data === RELEASE) event.waitUntil(dropOldReleases());
});

// Programs take turns at a port of the user's own machine. No answer means that we are offline.
async function anotherSiteHasThePort() {
  if (!["127.0.0.1", "localhost", "[::1]"].includes(location.hostname)) return false;
  const options = { cache: "no-store", redirect: "manual", signal: AbortSignal.timeout(2000) };
  const script = fetch(location.href, options).then((response) => response.text());
  return script.then((text) => !text.startsWith("const RELEASE = "), () => false);
}

async function answer(request, address) {
  if (request.mode === "navigate" && (await anotherSiteHasThePort())) {
    await registration.unregister();
    for (const name of await ours()) await caches.delete(name);
    return fetch(request, { cache: "reload" }); // the browser's own cache may hold our page too
  }
  return (await stored(address)) ?? fetch(request);
}

self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const address = (origin + pathname).replace(/\/index\.html$/, "/");
  if (event.request.method !== "GET" || !address.startsWith(home)) return;
  event.respondWith(answer(event.request, address));
});
