//! Draws the ratios as bars in SVG, on a logarithmic scale.

use crate::speed::Ratio;

const WIDTH: f64 = 860.0;
const LABEL_WIDTH: f64 = 440.0;
const ROW_HEIGHT: f64 = 24.0;
const TOP: f64 = 44.0;
const TICKS: [f64; 7] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0];

fn x_of(ratio: f64) -> f64 {
    let (lowest, highest) = (TICKS[0], TICKS[TICKS.len() - 1]);
    let share = (ratio.clamp(lowest, highest) / lowest).ln() / (highest / lowest).ln();
    (LABEL_WIDTH + share * (WIDTH - LABEL_WIDTH - 60.0)).round()
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    let escaped = words.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{escaped}</text>"#)
}

pub fn draw(ratios: &[Ratio]) -> String {
    let bottom = TOP + ROW_HEIGHT * ratios.len() as f64;
    let height = bottom + 28.0;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        text(WIDTH / 2.0, 24.0, "middle", "How many times as fast spivot is. A black mark is the aim."),
    ];
    for tick in TICKS {
        lines.push(format!(r##"<path d="M{} {TOP}V{bottom}" stroke="#ccc"/>"##, x_of(tick)));
        lines.push(text(x_of(tick), bottom + 18.0, "middle", &tick.to_string()));
    }
    for (row, Ratio { direction, peer, set, measured, aim }) in ratios.iter().enumerate() {
        let y = TOP + ROW_HEIGHT * (row as f64 + 0.5);
        let colour = if measured >= aim { "#2b7bba" } else { "#e08a1e" };
        lines.extend([
            text(LABEL_WIDTH - 10.0, y + 4.0, "end", &format!("{direction}, beside {peer} ({set})")),
            format!(r#"<path d="M{} {y}H{}" stroke="{colour}" stroke-width="14"/>"#, x_of(1.0), x_of(*measured)),
            format!(r#"<path d="M{} {}v20" stroke="black" stroke-width="2"/>"#, x_of(*aim), y - 10.0),
            text(x_of(measured.max(*aim)) + 8.0, y + 4.0, "start", &format!("{measured:.1}")),
        ]);
    }
    lines.join("\n") + "\n</svg>\n"
}
