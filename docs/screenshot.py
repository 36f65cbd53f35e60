"""Makes docs/screenshot.svg from the demo: python docs/screenshot.py [DEMO_FOLDER]"""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from meiyu.engine.demo import build_demo
from meiyu.tui.app import MeiyuApp
from meiyu.tui.drawing import look

SIZE = (150, 40)


async def picture(root: Path) -> str:
    look.use(look.Look())
    app = MeiyuApp(root)
    async with app.run_test(size=SIZE) as pilot:
        await pilot.press("2")
        while not (app.main.pane and app.main.pane.has_result) or app.main.pane.running:
            if app.session.problem or app.screen is not app.main:
                raise SystemExit(f"The demo gave no forecast. {app.session.problem}")
            await pilot.pause(0.2)
        await pilot.pause(0.5)
        return app.export_screenshot(title="meiyu, on its synthetic demo", simplify=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # The picture must not depend on where its maker left the app, or on their terminal.
        os.environ["XDG_STATE_HOME"] = folder
        os.environ.pop("NO_COLOR", None)
        svg = asyncio.run(picture(build_demo(Path(sys.argv[1]) if sys.argv[1:] else Path(folder, "demo"))))
    # Rich links to fonts on the web; the reader's own monospace will do.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    Path(__file__).with_suffix(".svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
