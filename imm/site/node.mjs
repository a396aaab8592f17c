// Usage: node.mjs FOLDER SCRIPT. Runs SCRIPT in the page's interpreter, with FOLDER at /build.
import { readFileSync } from "node:fs";
import { loadPyodide } from "./node_modules/pyodide/interpreter.mjs";

const python = await loadPyodide();
python.mountNodeFS("/build", process.argv[2]);
try {
  python.runPython(readFileSync(process.argv[3], "utf8"));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
