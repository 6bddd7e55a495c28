// The entry of the very name that was asked for comes before all that only mention it.
// Sphinx calls entries "objects", and titles them as `wflopt.solve` or `solve.--seed`.
if (typeof Scorer !== "undefined") {
  const query = (new URLSearchParams(location.search).get("q") ?? "").trim();
  const lastName = (text) => text.toLowerCase().replace(/^.*\.|^wflopt |\(\)$/g, "");
  const asked = [lastName(query), `--${lastName(query)}`];
  Scorer.score = ([, title, , , score, , kind]) => {
    if (kind !== "object" || !asked.includes(lastName(title))) return score;
    return score + (title === query ? 2000 : 1000);
  };
}
