//! The layout that `docs/architecture.md` describes.

use std::path::{Path, PathBuf};

/// From the bottom up. A module uses only those before it.
const LAYERS: &str =
    "types sys browser llm media policy storage page runtime agent run apps properties internal";

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .filter(|path| path.extension().unwrap() == "rs")
        .collect()
}

/// Each file's top module, and its code without comments and tests.
fn modules() -> Vec<(String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let module = |path: PathBuf| {
        let name = path
            .strip_prefix(&root)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs")
            .to_owned();
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text
            .lines()
            .take_while(|line| *line != "mod tests {")
            .filter(|line| !line.trim().starts_with("//"));
        (name, path, code.collect())
    };
    sources(&root).into_iter().map(module).collect()
}

#[test]
fn arrows_point_down() {
    let height = |name: &str| LAYERS.split_whitespace().position(|layer| layer == name);
    for (name, path, code) in modules()
        .into_iter()
        .filter(|(name, ..)| !["cli", "main", "lib"].contains(&name.as_str()))
    {
        let own = height(&name).unwrap_or_else(|| panic!("{name} has no place among the layers"));
        let used = code
            .split("crate::")
            .skip(1)
            .flat_map(|rest| match rest.strip_prefix('{') {
                Some(list) => list.split('}').next().unwrap().split(", ").collect(),
                None => rest
                    .split(|c: char| !c.is_alphanumeric())
                    .take(1)
                    .collect::<Vec<_>>(),
            });
        used.for_each(|used| {
            assert!(
                height(used).is_none_or(|other| other <= own),
                "{} uses {used}",
                path.display()
            )
        });
    }
}

#[test]
fn code_for_one_system_lives_in_os() {
    for (_, path, code) in modules().into_iter().filter(|(name, ..)| name != "sys") {
        for sign in [
            "target_os",
            "(unix)",
            "(windows)",
            "::unix",
            "::windows",
            "rustix",
        ] {
            assert!(!code.contains(sign), "{} has {sign}", path.display());
        }
    }
}
