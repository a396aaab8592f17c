// Keeps one whole release for offline use. `imm build` puts RELEASE and FILES above this line.
const scope = registration.scope;
// Sites of one GitHub account share their storage.
const prefix = `imm ${scope} `;
const current = prefix + RELEASE;
const ours = async () => (await caches.keys()).filter((name) => name.startsWith(prefix));

// Every address but the page's own names its content, so any stored copy will do.
async function stored(address) {
  for (const cacheName of address === scope ? [current] : await ours()) {
    const response = await caches.match(address, { cacheName });
    if (response) return response;
  }
}

async function store(cache, path, integrity) {
  const address = new URL(path, scope).href;
  const freshness = address === scope ? "reload" : "default";
  // A file with another hash rejects here, and the release is then not installed at all.
  const response = (await stored(address)) ?? (await fetch(address, { integrity, cache: freshness }));
  await cache.put(address, response);
}

self.addEventListener("install", (event) => {
  const storeAll = (cache) => Promise.all(FILES.map((file) => store(cache, ...file)));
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

self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const address = (origin + pathname).replace(/\/index\.html$/, "/");
  if (event.request.method !== "GET" || !address.startsWith(scope)) return;
  event.respondWith(stored(address).then((response) => response ?? fetch(event.request)));
});
