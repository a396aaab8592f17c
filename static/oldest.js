// Tells a browser that is too old. Written so that old browsers can parse it.
// isWellFormed came with Chrome 111 and Safari 16.4, and :has() with Firefox 121.
if (!(window.WebAssembly && "".isWellFormed && CSS.supports("selector(:has(a))"))) {
  document.getElementById("outdated").hidden = false;
}
