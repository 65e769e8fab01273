// Reads a code editor's whole document, of which it paints only a part. It runs
// in the page's own world, where the editor's objects are.

/**
 * @param {any} el
 * @returns {string | null}
 */
export function editorText(el) {
  const view = (el.cmTile?.root ?? el.cmView?.rootView)?.view;
  return view?.state.doc.toString() ?? el.closest(".CodeMirror")?.CodeMirror?.getValue() ?? null;
}
