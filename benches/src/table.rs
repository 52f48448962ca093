//! The results of a comparison, as Markdown and as a chart.

use std::fmt::{self, Display, Formatter};

use crate::Mode;

pub struct Table {
    pub rows: Vec<Row>,
}

pub struct Row {
    pub name: &'static str,
    pub baseline_milliseconds: f64,
    /// For each of [`Mode::ALL`], its time over the baseline's.
    pub ratios: [f64; Mode::ALL.len()],
}

impl Table {
    pub fn geometric_means(&self) -> [f64; Mode::ALL.len()] {
        std::array::from_fn(|mode| {
            let logs: f64 = self.rows.iter().map(|row| row.ratios[mode].ln()).sum();
            (logs / self.rows.len() as f64).exp()
        })
    }

    /// An SVG bar chart of the safe `launch` against the baseline.
    pub fn chart(&self, device: &str) -> String {
        const LEFT: f64 = 140.0;
        const LONGEST: f64 = 460.0;
        const TOP: usize = 76;
        const PITCH: usize = 24;
        let mut bars: Vec<_> =
            self.rows.iter().map(|row| (row.name, row.ratios[0], "#4a7fc1")).collect();
        bars.push(("geometric mean", self.geometric_means()[0], "#1d3f6e"));
        let unit = LONGEST / bars.iter().fold(1.0, |most, bar| bar.1.max(most));
        let (line, bottom) = (LEFT + unit, TOP + PITCH * bars.len());
        let device = device.replace('&', "&amp;").replace('<', "&lt;");
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{}" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="24" font-size="15" font-weight="bold">Time of ruda's safe launch over that of unchecked CUDA C++</text>
<text x="16" y="44" fill="#555">{device}. Shorter is faster.</text>
<text x="{line:.0}" y="{}" text-anchor="middle" fill="#555">CUDA C++</text>
"##,
            bottom + 12,
            TOP - 10,
        );
        for (index, (name, ratio, colour)) in bars.into_iter().enumerate() {
            let (y, width) = (TOP + PITCH * index, ratio * unit);
            svg += &format!(
                r##"<text x="{}" y="{text}" text-anchor="end">{name}</text>
<rect x="{LEFT}" y="{y}" width="{width:.0}" height="18" fill="{colour}"/>
<text x="664" y="{text}" text-anchor="end">{ratio:.2}x</text>
"##,
                LEFT - 8.0,
                text = y + 14,
            );
        }
        svg + &format!(
            "<path d=\"M{line:.0} {}V{bottom}\" stroke=\"#222\" stroke-dasharray=\"4 3\"/>\n</svg>\n",
            TOP - 5
        )
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let cells = |ratios: &[f64]| {
            ratios.iter().map(|ratio| format!(" {ratio:.2}x |")).collect::<String>()
        };
        writeln!(
            out,
            "| kernel | baseline, ms | `launch` | `Unchecked` | `Checked` | `Validate` |"
        )?;
        writeln!(out, "|---|--:|--:|--:|--:|--:|")?;
        for Row { name, baseline_milliseconds, ratios } in &self.rows {
            writeln!(out, "| {name} | {baseline_milliseconds:.3} |{}", cells(ratios))?;
        }
        if self.rows.len() > 1 {
            writeln!(out, "| **geometric mean** | |{}", cells(&self.geometric_means()))?;
        }
        Ok(())
    }
}
