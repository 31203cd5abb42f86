// Which of a job's entries are on view. The address holds it, so Back and bookmarks work.

const USUAL = { sort: "given", show: "all", search: "", view: "cards", page: 1 };

export function placeOf(address) {
  const place = { ...USUAL, ...Object.fromEntries(address) };
  return { ...place, page: Math.max(1, Number.parseInt(place.page) || 1) };
}

export function addressOf(place) {
  const unusual = Object.keys(USUAL).filter((name) => place[name] !== USUAL[name]);
  return `#${new URLSearchParams(["job", ...unusual].map((name) => [name, place[name]]))}`;
}

export function queryOf(place) {
  const { sort, show, search, page } = place;
  const limit = sizeOf(place);
  const offset = Math.min((page - 1) * limit, 2 ** 30);
  return new URLSearchParams({ sort, show, search, limit, offset });
}

export function pagesOf(place, total) {
  return Math.max(1, Math.ceil(total / sizeOf(place)));
}

function sizeOf({ view }) {
  return view === "compact" ? 50 : 10;
}
