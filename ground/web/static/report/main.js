// The report's maps.

import { page } from "../shared/embedded.js";
import { SiteMap } from "../shared/map/map.js";
import { drawLine, trackOf } from "../shared/map/marks.js";

for (const slot of document.querySelectorAll("[data-channel]")) {
  const map = new SiteMap(page.setup, { still: true });
  const { channel, show } = slot.dataset;
  map.overlay = (context, view) => {
    for (const track of page.tracks)
      drawLine(context, view, trackOf(track), "rgb(13 27 46 / 0.35)", 0.7);
  };
  map.setLayer(
    page.layers.find((each) => each.channel === channel),
    { show },
  );
  slot.append(map.node);
}
