//! `--report`: one page, with the table, each shader's findings and what their codes mean.

use spivot::check::{Code, Finding, Severity};

use super::results::{Results, Row, names};
use crate::markup::{escape, html_page};

const STYLE: &str = "td a { color: inherit; }\ntd + td, th + th { white-space: nowrap; }\nh3 { margin: 1.8rem 0 .3rem; \
                     font-size: 1rem; }\np { margin: .5rem 0; }\n:target { background: var(--mark); }\n";

pub fn write(results: &Results) -> String {
    let mut rows: Vec<&Row> = results.rows.iter().collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.worst()));
    let passed = rows.partition_point(|row| row.worst() > Severity::Note);
    let mut body = format!("<p>{}</p>\n", escape(&results.summary()));
    body += &table(results, &rows[..passed], 0);
    if passed < rows.len() {
        let (count, table) = (rows.len() - passed, table(results, &rows[passed..], passed));
        body += &format!("<details><summary>{count} without errors or warnings</summary>\n{table}</details>\n");
    }
    let used: Vec<Code> = Code::all().filter(|&code| results.findings().any(|(_, it)| it.code == code)).collect();
    if !used.is_empty() {
        body += "<h2>Findings</h2>\n";
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| !row.findings.is_empty()) {
            body += &format!("<h3 id=\"shader-{index}\">{}</h3>\n", escape(&row.title()));
            body.extend(row.findings.iter().map(finding));
        }
        body += "<h2>Codes</h2>\n";
        body.extend(used.into_iter().map(explanation));
    }
    html_page("spivot check", STYLE, &body)
}

/// `first` is the number of the first row among all.
fn table(results: &Results, rows: &[&Row], first: usize) -> String {
    let heading = |&target| format!("<th>{target}<br><span class=\"muted\">{} pass</span></th>", results.score(target));
    let mut html =
        format!("<table>\n<tr><th>Shader</th>{}</tr>\n", results.targets.iter().map(heading).collect::<String>());
    for (index, row) in (first..).zip(rows) {
        html += &format!("<tr><td>{}</td>", escape(&row.title()));
        for &target in &results.targets {
            let (class, cell) = (class(row.severity(target), "pass"), row.cell(target));
            let has_findings = row.findings_for(target).next().is_some();
            let content = if has_findings { format!("<a href=\"#shader-{index}\">{cell}</a>") } else { cell };
            html += &format!("<td class=\"{class}\">{content}</td>");
        }
        html += "</tr>\n";
    }
    html + "</table>\n"
}

fn class(severity: Severity, of_note: &'static str) -> &'static str {
    match severity {
        Severity::Note => of_note,
        Severity::Warning => "warn",
        _ => "fail",
    }
}

fn finding(finding: &Finding) -> String {
    let Finding { code, severity, .. } = finding;
    let (class, targets) = (class(*severity, "muted"), names(&finding.targets).join(", "));
    let diagnostic = &finding.diagnostic;
    let mut place = diagnostic.location.as_ref().map_or(diagnostic.input.clone(), ToString::to_string);
    place.extend(
        diagnostic.binary_location.as_ref().map(|it| format!(" ({} at byte offset {:#x})", it.instruction, it.offset)),
    );
    // The first line has the message, which stands above.
    let text = diagnostic.render(false);
    let rest = text.split_once('\n').map_or("", |(_, rest)| rest);
    format!(
        "<p><span class=\"{class}\">{severity}</span> <a href=\"#{code}\">{code}</a> for {targets}: <b>{}</b><br>\n\
         <span class=\"muted\">Help: {}</span></p>\n<pre>{}</pre>\n",
        escape(&finding.diagnostic.message),
        escape(&finding.advice),
        escape(format!("{place}\n{rest}").trim_end()),
    )
}

/// An indented paragraph is an example.
fn explanation(code: Code) -> String {
    let paragraph = |text: &str| match text.starts_with(' ') {
        true => format!("<pre>{}</pre>\n", escape(text)),
        false => format!("<p>{}</p>\n", escape(text)),
    };
    let paragraphs: String = code.explanation().split("\n\n").map(paragraph).collect();
    format!("<h3 id=\"{code}\">{code}: {}</h3>\n{paragraphs}", escape(&code.summary()))
}
