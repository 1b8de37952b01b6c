//! Finding the tables of a page, and their columns: by their rules, or else by the white space that
//! runs down between their cells.

use lazy_regex::regex_is_match;

use super::layout::{Line, Phrase, Rule, Rules, SLACK, Span, Word};

const FEWEST_UNRULED_ROWS: usize = 3;
/// In ems, from one baseline to the next.
const WIDEST_ROW_GAP: f64 = 3.2;
/// A phrase with this many words is running text.
const PROSE_WORDS: usize = 6;
/// A page is set in two columns if each has this many lines of running text.
const FEWEST_COLUMN_LINES: usize = 8;
/// Beyond these a page is a drawing or a map, and finding its tables would take long.
const MOST_RULES: usize = 1000;
const MOST_WORDS: usize = 10_000;

/// The lines of one table.
pub(super) struct Region<'a> {
    pub lines: Vec<Line<'a>>,
    /// From left to right, with no room between them.
    pub columns: Vec<Span>,
    /// The vertical ones separate its columns, wherever no cell spans two.
    pub rules: Rules,
    /// Its cells are boxed, so a rule that is missing means that two are merged.
    pub is_boxed: bool,
}

pub(super) fn find<'a>(words: &'a [Word], rules: &Rules) -> Vec<Region<'a>> {
    if words.len() > MOST_WORDS {
        return Vec::new();
    }
    let mut free: Vec<_> = words.iter().filter(|word| word.is_upright).collect();
    let mut regions = Vec::new();
    for lattice in lattices(rules) {
        regions.extend(boxed_region(lattice, &mut free));
    }
    for lines in page_columns(free) {
        for candidate in candidates(&lines) {
            regions.extend(unruled_region(candidate, rules));
        }
    }
    regions.sort_by(|a, b| a.lines[0].baseline().total_cmp(&b.lines[0].baseline()));
    regions
}

fn cross(horizontal: &Rule, vertical: &Rule) -> bool {
    horizontal.span.widened(SLACK).holds(vertical.at)
        && vertical.span.widened(SLACK).holds(horizontal.at)
}

/// Each set of rules that touch one another.
fn lattices(rules: &Rules) -> Vec<Rules> {
    if rules.horizontal.len() + rules.vertical.len() > MOST_RULES {
        return Vec::new();
    }
    let mut left = rules.clone();
    let mut all = Vec::new();
    while let Some(first) = left.vertical.pop() {
        let mut lattice = Rules::default();
        let mut newest = vec![first];
        while !newest.is_empty() {
            let touches = |rule: &mut Rule| newest.iter().any(|vertical| cross(rule, vertical));
            let reached: Vec<_> = left.horizontal.extract_if(.., touches).collect();
            lattice.vertical.append(&mut newest);
            let touches =
                |rule: &mut Rule| reached.iter().any(|horizontal| cross(horizontal, rule));
            newest = left.vertical.extract_if(.., touches).collect();
            lattice.horizontal.extend(reached);
        }
        all.push(lattice);
    }
    all
}

fn extent(rules: &[Rule]) -> Option<Span> {
    rules.iter().map(|rule| rule.span).reduce(Span::union)
}

/// The stretches between the places, of which those that nearly coincide count once.
pub(super) fn spans_between(mut edges: Vec<f64>) -> Vec<Span> {
    edges.sort_by(f64::total_cmp);
    edges.dedup_by(|next, last| *next - *last <= SLACK);
    let spans = edges.windows(2).map(|pair| Span {
        from: pair[0],
        to: pair[1],
    });
    spans.collect()
}

/// Takes its words out of `free`, if the lattice is a table's.
fn boxed_region<'a>(lattice: Rules, free: &mut Vec<&'a Word>) -> Option<Region<'a>> {
    let width = extent(&lattice.horizontal)?;
    let height = extent(&lattice.vertical)?;
    let is_inside = |word: &Word| width.holds(word.anchor_x()) && height.holds(word.middle_y());
    let lines = Line::all_of(
        free.iter()
            .copied()
            .filter(|word| is_inside(word))
            .collect(),
    );
    let edges = lattice.vertical.iter().map(|rule| rule.at);
    let mut columns = spans_between(edges.chain([width.from, width.to]).collect());
    columns.retain(|column| lines.iter().any(|line| line.within(*column).is_some()));

    // One rule may set the first column apart, and white space the others.
    let holds_more = |column: &Span| {
        let is_split = |line: &&Line| {
            line.phrases()
                .iter()
                .filter(|phrase| phrase.is_figure() && column.holds(phrase.span().middle()))
                .count()
                > 1
        };
        lines.iter().filter(is_split).count() * 2 > lines.len()
    };
    if columns.len() < 2 || lines.len() < 2 || columns.iter().any(holds_more) {
        return None;
    }
    free.retain(|word| !is_inside(word));
    Some(Region {
        lines,
        columns,
        rules: lattice,
        is_boxed: true,
    })
}

/// The lines of each column of a page that is set in two, and otherwise all its lines.
fn page_columns(words: Vec<&Word>) -> Vec<Vec<Line<'_>>> {
    let lines = Line::all_of(words.clone());
    let Some(page) = lines
        .iter()
        .map(|line| line.whole().span())
        .reduce(Span::union)
    else {
        return Vec::new();
    };
    let phrases = lines.iter().flat_map(Line::phrases);
    let prose = phrases
        .filter(|phrase| phrase.0.len() >= PROSE_WORDS)
        .map(Phrase::span);
    let fills_half =
        |span: &Span| span.length() > page.length() * 0.4 && !span.holds(page.middle());
    let (left, right): (Vec<_>, Vec<_>) = prose
        .filter(fills_half)
        .partition(|span| span.to < page.middle());
    if left.len().min(right.len()) < FEWEST_COLUMN_LINES {
        return vec![lines];
    }
    let (left, right) = words
        .into_iter()
        .partition(|word| word.anchor_x() < page.middle());
    vec![Line::all_of(left), Line::all_of(right)]
}

/// Each row of lines that have several phrases, with the lines among them that may go on a cell.
fn candidates<'a, 'l>(lines: &'l [Line<'a>]) -> Vec<&'l [Line<'a>]> {
    let mut all = Vec::new();
    let mut start = 0;
    while start < lines.len() {
        let mut end = start;
        let mut width: Option<Span> = None;
        for (at, line) in lines.iter().enumerate().skip(start) {
            let span = line.whole().span();
            let gap = line.baseline() - lines[at.saturating_sub(1).max(start)].baseline();
            // The dots of a table of contents.
            let has_cells = line.phrases().len() > 1 && !line.whole().text().contains(". . . .");
            let is_indented = width.is_some_and(|width| span.from > width.from + line.size() * 2.0);
            let is_short = width.is_some_and(|width| span.length() < width.length() * 0.5);
            if gap > line.size() * WIDEST_ROW_GAP || !(has_cells || is_indented || is_short) {
                break;
            }
            // A short line at the end is a caption or a heading, unless it follows closely in a cell.
            if has_cells || (is_indented && end == at && gap < line.size() * 1.45) {
                end = at + 1;
            }
            width = Some(width.map_or(span, |width| width.union(span)));
        }
        all.push(&lines[start..end]);
        start = end.max(start + 1);
    }
    all
}

fn unruled_region<'a>(lines: &[Line<'a>], rules: &Rules) -> Option<Region<'a>> {
    let rows: Vec<_> = lines
        .iter()
        .map(Line::phrases)
        .filter(|phrases| phrases.len() > 1)
        .collect();
    let has_figures = rows.iter().flatten().any(|phrase| phrase.is_figure());
    if rows.len()
        < FEWEST_UNRULED_ROWS - usize::from(has_figures && rows.iter().all(|row| row.len() > 2))
    {
        return None;
    }
    let spans_columns = |phrase: &Phrase| {
        let under = |row: &Vec<Phrase>| {
            row.iter()
                .filter(|other| other.span().overlaps(phrase.span()))
                .count()
        };
        rows.iter().filter(|row| under(row) > 1).count() * 2 >= rows.len()
    };
    let cells: Vec<_> = rows
        .iter()
        .flatten()
        .copied()
        .filter(|phrase| !spans_columns(phrase))
        .collect();
    // Only headings span columns. Further down, such a line is running text or a program's.
    let has_spans = |row: &Vec<Phrase>| row.iter().any(spans_columns);
    let spans_in_prose = rows
        .iter()
        .flatten()
        .any(|phrase| phrase.0.len() >= PROSE_WORDS && spans_columns(phrase));
    let body = &rows[rows.len().saturating_sub(2).min(2)..];
    if spans_in_prose || body.iter().filter(|row| has_spans(row)).count() * 10 > body.len() {
        return None;
    }
    let inks = merge_stray_columns(ink_of(&cells), &rows);
    let is_list = inks.len() == 2
        && rows
            .iter()
            .all(|row| regex_is_match!(r"^(\W|\(?\w{1,2}[.)])$", &row[0].text()));
    let is_prose = cells.iter().all(|cell| !cell.is_figure())
        && cells
            .iter()
            .filter(|cell| cell.0.len() >= PROSE_WORDS)
            .count()
            * 4
            > cells.len() * 3;
    // Cells that share a column would pass for one value.
    let is_crowded = |row: &&Vec<Phrase>| {
        let count = |ink: &Span| {
            row.iter()
                .filter(|phrase| ink.holds(phrase.span().middle()) && !is_currency(**phrase))
                .count()
        };
        inks.iter().any(|ink| count(ink) > 1)
    };
    if inks.len() < 2
        || is_list
        || is_prose
        || rows.iter().filter(is_crowded).count() * 4 > rows.len()
    {
        return None;
    }

    let width = lines
        .iter()
        .map(|line| line.whole().span())
        .reduce(Span::union)?;
    let gaps: Vec<_> = inks
        .windows(2)
        .map(|pair| pair[0].to.midpoint(pair[1].from))
        .collect();
    let mut vertical = Vec::new();
    for line in lines {
        let phrases = line.phrases();
        let is_crossed = |gap: f64| phrases.iter().any(|phrase| phrase.span().holds(gap));
        let span = Span {
            from: line.middle_y(),
            to: line.middle_y(),
        };
        vertical.extend(
            gaps.iter()
                .filter(|gap| !is_crossed(**gap))
                .map(|at| Rule { at: *at, span }),
        );
    }
    let runs_across =
        |rule: &&Rule| rule.span.overlaps(width) && rule.span.length() > width.length() * 0.8;
    Some(Region {
        lines: lines.to_vec(),
        columns: spans_between(
            gaps.into_iter()
                .chain([width.from - 1.0, width.to + 1.0])
                .collect(),
        ),
        rules: Rules {
            horizontal: rules
                .horizontal
                .iter()
                .filter(runs_across)
                .copied()
                .collect(),
            vertical,
        },
        is_boxed: false,
    })
}

fn is_currency(phrase: Phrase<'_>) -> bool {
    regex_is_match!(r"^\p{Sc}$", &phrase.text())
}

/// The stretches that the cells cover, from left to right.
fn ink_of(cells: &[Phrase<'_>]) -> Vec<Span> {
    let mut spans: Vec<_> = cells.iter().map(|cell| cell.span()).collect();
    spans.sort_by(|a, b| a.from.total_cmp(&b.from));
    let mut inks: Vec<Span> = Vec::new();
    for span in spans {
        match inks.last_mut() {
            Some(last) if last.overlaps(span) => *last = last.union(span),
            _ => inks.push(span),
        }
    }
    inks
}

/// A heading that is set left of its figures, and a currency's sign, belong to the column beside them.
fn merge_stray_columns(inks: Vec<Span>, rows: &[Vec<Phrase<'_>>]) -> Vec<Span> {
    let cells_in = |ink: Span, rows: &[Vec<Phrase<'_>>]| -> Vec<bool> {
        let cells = rows
            .iter()
            .flatten()
            .filter(|cell| ink.overlaps(cell.span()));
        cells.map(|cell| is_currency(*cell)).collect()
    };
    let (heading, body) = rows.split_at(1);
    let mut merged: Vec<Span> = Vec::new();
    for ink in inks {
        let Some(last) = merged.last_mut() else {
            merged.push(ink);
            continue;
        };
        let has_heading = |ink| !cells_in(ink, heading).is_empty();
        let has_values = |ink| cells_in(ink, body).contains(&false);
        let only_signs = !has_values(*last) && !cells_in(*last, body).is_empty();
        let complement =
            has_heading(*last) != has_heading(ink) && has_values(*last) != has_values(ink);
        if only_signs || (complement && has_heading(*last) != has_values(*last)) {
            *last = last.union(ink);
        } else {
            merged.push(ink);
        }
    }
    merged
}
