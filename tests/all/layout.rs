//! The layout that `docs/architecture.md` describes, held by parsing the imports of `src/`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};

/// From the bottom up. A module imports only from the rows before its own.
const LAYERS: &[&[&str]] = &[
    &["types"],
    &["sys"],
    &["browser", "llm", "media", "policy"],
    &["storage"],
    &["page"],
    &["runtime"],
    &["agent"],
    &["run"],
    &["apps"],
    &["internal", "properties"],
    &["cli"],
];

/// A module's path without `crate`, such as `["page", "wait"]`.
type Module = Vec<String>;
/// Each module's source. The roots of the library and the binary, which import everything, are left
/// out.
type Sources = BTreeMap<Module, String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

fn read_sources(folder: &Path, parent: &[String], sources: &mut Sources) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut module = parent.to_vec();
        if name != "mod" {
            module.push(name);
        }
        if path.is_dir() {
            read_sources(&path, &module, sources);
        } else if path.extension().unwrap() == "rs" && module != ["lib"] && module != ["main"] {
            sources.insert(module, std::fs::read_to_string(path).unwrap());
        }
    }
}

fn sources() -> Sources {
    let mut sources = Sources::new();
    read_sources(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        &[],
        &mut sources,
    );
    sources
}

/// Collects every path that a file writes: in `use`, in code, and in a macro's arguments.
#[derive(Default)]
struct Paths(Vec<Vec<String>>);

impl Paths {
    fn add_tree(&mut self, mut prefix: Vec<String>, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                self.add_tree(prefix, &path.tree);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_tree(prefix.clone(), item);
                }
            }
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                prefix.push(ident.to_string());
                self.0.push(prefix);
            }
            syn::UseTree::Glob(_) => self.0.push(prefix),
        }
    }

    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut colons = 0;
        for token in tokens {
            match &token {
                TokenTree::Ident(name)
                    if colons == 2
                        && let Some(path) = self.0.last_mut() =>
                {
                    path.push(name.to_string())
                }
                TokenTree::Ident(name) => self.0.push(vec![name.to_string()]),
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
            let is_colon = matches!(&token, TokenTree::Punct(sign) if sign.as_char() == ':');
            colons = if is_colon { colons + 1 } else { 0 };
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(
            path.segments
                .iter()
                .map(|part| part.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        self.add_tokens(tokens.clone());
    }

    /// `pub(in crate::page)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        // Unit tests may use what they like.
        if item.ident == "tests" {
            return;
        }
        let mut inner = Self::default();
        visit::visit_item_mod(&mut inner, item);
        for mut path in inner.0 {
            // In a module within a file, the first `super` only leads to that file.
            if path.first().is_some_and(|first| first == "super") {
                path.remove(0);
            }
            self.0.push(path);
        }
    }
}

/// The path from the crate's root. None for one that leads to another crate, or stays in its file.
fn from_root(path: &[String], within: &Module, sources: &Sources) -> Option<Module> {
    let (first, rest) = path.split_first().filter(|(_, rest)| !rest.is_empty())?;
    match first.as_str() {
        "crate" => Some(rest.to_vec()),
        "self" => Some([within, rest].concat()),
        "super" => {
            let levels = path.iter().take_while(|part| *part == "super").count();
            Some([&within[..within.len() - levels], &path[levels..]].concat())
        }
        _ => {
            let child = [within, &path[..1]].concat();
            sources
                .contains_key(&child)
                .then(|| [within, path].concat())
        }
    }
}

/// The modules that each module imports from. A name that is in no module stands as one of its own.
fn imports(sources: &Sources) -> Graph {
    let mut graph = Graph::new();
    for (module, code) in sources {
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(code).unwrap());
        let used = graph.entry(module.clone()).or_default();
        for mut path in paths
            .0
            .iter()
            .filter_map(|path| from_root(path, module, sources))
        {
            while path.len() > 1 && !sources.contains_key(&path) {
                path.pop();
            }
            used.insert(path);
        }
        used.remove(module);
    }
    graph
}

fn layer_faults(graph: &Graph) -> Vec<String> {
    let height = |module: &Module| {
        LAYERS
            .iter()
            .position(|row| row.contains(&module[0].as_str()))
    };
    let mut faults = Vec::new();
    for (module, used) in graph {
        let name = module.join("::");
        let Some(own) = height(module) else {
            faults.push(format!("{name} has no place in LAYERS"));
            continue;
        };
        for other in used.iter().filter(|other| other[0] != module[0]) {
            let other_name = other.join("::");
            match height(other) {
                None => faults.push(format!("{name} uses {other_name}, which is in no layer")),
                Some(its) if its >= own => {
                    faults.push(format!("{name} uses {other_name}, which is not below it"))
                }
                Some(_) => {}
            }
        }
    }
    faults
}

/// The modules from which imports lead back to themselves.
fn in_cycles(graph: &Graph) -> Vec<String> {
    let returns = |start: &Module| {
        let mut reached = BTreeSet::new();
        let mut queue = vec![start];
        while let Some(module) = queue.pop() {
            let used = graph.get(module).into_iter().flatten();
            queue.extend(used.filter(|other| reached.insert(*other)));
        }
        reached.contains(start)
    };
    graph
        .keys()
        .filter(|module| returns(module))
        .map(|module| module.join("::"))
        .collect()
}

/// The imports between the files and folders that share a parent, each folder taken as a whole.
fn between_siblings(graph: &Graph) -> Graph {
    let mut siblings = Graph::new();
    for (module, used) in graph {
        for other in used {
            if let Some(fork) = module.iter().zip(other).position(|(a, b)| a != b) {
                let from = module[..=fork].to_vec();
                siblings
                    .entry(from)
                    .or_default()
                    .insert(other[..=fork].to_vec());
            }
        }
    }
    siblings
}

#[test]
fn imports_point_down() {
    assert_eq!(layer_faults(&imports(&sources())), [""; 0]);
}

#[test]
fn no_files_or_folders_side_by_side_import_each_other() {
    assert_eq!(in_cycles(&between_siblings(&imports(&sources()))), [""; 0]);
}

/// Elsewhere a file may use the `mod.rs` above it that uses it, as a backend does its trait.
#[test]
fn the_command_line_has_no_cycle_at_all() {
    let mut graph = imports(&sources());
    graph.retain(|module, _| module[0] == "cli");
    assert_eq!(in_cycles(&graph), [""; 0]);
}

#[test]
fn the_checks_find_each_kind_of_fault() {
    let files = [
        (
            "types::text",
            "fn f() { println!(\"{}\", crate::sys::NAME) }",
        ),
        ("sys", "use crate::Problem;"),
        ("llm", "use super::{policy::Policy as Rules};"),
        ("policy", ""),
        ("run_code", ""),
        ("page::wait", "fn f(_: super::observe::Line) {}"),
        ("page::observe", "mod probe;"),
        ("page::observe::probe", "use crate::page::wait::*;"),
    ];
    let module = |name: &str| name.split("::").map(String::from).collect();
    let graph = imports(&files.map(|(name, code)| (module(name), code.into())).into());
    let expected = [
        "llm uses policy, which is not below it",
        "run_code has no place in LAYERS",
        "sys uses Problem, which is in no layer",
        "types::text uses sys, which is not below it",
    ];
    assert_eq!(layer_faults(&graph), expected);
    assert_eq!(
        in_cycles(&between_siblings(&graph)),
        ["page::observe", "page::wait"]
    );
}

#[test]
fn code_for_one_system_lives_in_sys_os() {
    let signs = [
        "target_os",
        "(unix)",
        "(windows)",
        "::unix",
        "::windows",
        "rustix",
    ];
    for (module, code) in sources() {
        if module.starts_with(&["sys".into(), "os".into()]) {
            continue;
        }
        let (code, _tests) = code.split_once("\nmod tests {").unwrap_or((&code, ""));
        for sign in signs {
            assert!(!code.contains(sign), "{} has {sign}", module.join("::"));
        }
    }
}

#[test]
fn a_release_is_built_on_no_runner_that_is_retired() {
    let workflow = include_str!("../../.github/workflows/release.yml");
    for retired in ["macos-13", "macos-14", "ubuntu-20.04", "ubuntu-22.04"] {
        assert!(!workflow.contains(retired), "{retired}");
    }
}
