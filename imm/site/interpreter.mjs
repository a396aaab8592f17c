// Pyodide as PyScript loads it, on the page and in the worker.
import { loadPyodide as load } from "./pyodide.mjs";
export { version } from "./pyodide.mjs";

// The libraries are compiled without docstrings, and must know it.
const env = { PYTHONOPTIMIZE: "2", MPLCONFIGDIR: "/lib/python3.14/site-packages/matplotlib-cache" };
export const loadPyodide = (options) => load({ ...options, env });

// With this, Pyodide runs Python on a stack of its own, which we do not need. Chromium 156 now and
// then records a stack trace there, reads past the stack's end, and crashes the tab.
delete WebAssembly.Suspending;

// PyScript opens IndexedDB for a package cache that this site does not use, and stops if the
// browser refuses storage. An empty stand-in lets the page run there too.
const answer = (result) => {
  const request = {};
  queueMicrotask(() => request.onsuccess({ target: { result } }));
  return request;
};
const empty = { close() {}, transaction: () => ({ objectStore: () => ({ getAllKeys: () => answer([]) }) }) };
Object.defineProperty(globalThis, "indexedDB", { value: { open: () => answer(empty) } });
