// Answers a page's questions about its position. Chrome's own override needs a permission,
// which would hold for the person's tabs too and give them the real position unasked.

/** @param {[number, number] | null} place latitude and longitude; null gives the page its own again */
export function placeAt(place) {
  const key = Symbol.for("chrome-use.geo");
  const geo = /** @type {any} */ (navigator.geolocation);
  const permissions = /** @type {any} */ (navigator.permissions);
  /** @type {Map<number, PositionCallback>} */
  const watchers = geo[key] ?? new Map();
  for (const name of ["getCurrentPosition", "watchPosition", "clearWatch", key]) delete geo[name];
  delete permissions.query;
  if (!place) return;
  const unknown = { altitude: null, altitudeAccuracy: null, heading: null, speed: null };
  const coords = { latitude: place[0], longitude: place[1], accuracy: 10, ...unknown };
  /** @param {PositionCallback} callback */
  const tell = (callback) => setTimeout(callback, 0, { coords, timestamp: Date.now() });
  geo[key] = watchers;
  geo.getCurrentPosition = tell;
  geo.watchPosition = (/** @type {PositionCallback} */ callback) => {
    const id = tell(callback);
    watchers.set(id, callback);
    return id;
  };
  geo.clearWatch = (/** @type {number} */ id) => watchers.delete(id);
  permissions.query = async (/** @type {PermissionDescriptor} */ asked) => {
    const status = await Permissions.prototype.query.call(permissions, asked);
    return asked.name === "geolocation" ? Object.defineProperty(status, "state", { value: "granted" }) : status;
  };
  watchers.forEach(tell);
}
