//! Source files as the modules of one program.
//!
//! The modules stand side by side, each named for its file's whole path, as in `uttt_search_guided_walk`.
//! The files that only re-export are left out, so each import is pointed at the module that declares its item.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Item, UseTree, Visibility};
use uttt_game::source::SourceFile;

/// The crate that the stand-in's module replaces.
const STAND_IN: &str = "fearless_simd";
/// The one type of the engine's that the stand-in replaces too. Its methods use far more of that crate.
const LANES: &str = "Lanes";
/// The module that holds that type and its methods.
const LANES_HOME: &str = "uttt_network::math";

/// A path from a crate's name.
type Path = Vec<String>;

fn path_of(text: &str) -> Path {
    text.split("::").map(String::from).collect()
}

/// One name that a module imports from outside the standard library.
struct Import {
    /// What it names.
    path: Path,
    /// What the module calls it.
    alias: String,
}

/// One file of the program.
pub(crate) struct Module {
    path: Path,
    imports: Vec<Import>,
    /// The macros that it defines, which stand before all modules.
    pub(crate) macros: TokenStream,
    /// What is kept whatever the bot needs.
    pub(crate) fixed: TokenStream,
    /// What is kept if the bot needs it.
    pub(crate) items: Vec<Item>,
}

/// The name and the visibility of what `item` declares.
pub(crate) fn declaration(item: &Item) -> Option<(&Ident, &Visibility)> {
    match item {
        Item::Const(item) => Some((&item.ident, &item.vis)),
        Item::Enum(item) => Some((&item.ident, &item.vis)),
        Item::Fn(item) => Some((&item.sig.ident, &item.vis)),
        Item::Static(item) => Some((&item.ident, &item.vis)),
        Item::Struct(item) => Some((&item.ident, &item.vis)),
        Item::Trait(item) => Some((&item.ident, &item.vis)),
        Item::Type(item) => Some((&item.ident, &item.vis)),
        _ => None,
    }
}

/// The name that `item` declares, or that of the type that it implements.
pub(crate) fn subject(item: &Item) -> Option<&Ident> {
    match item {
        Item::Impl(block) => match &*block.self_ty {
            syn::Type::Path(name) => Some(&name.path.segments.last()?.ident),
            _ => None,
        },
        _ => Some(declaration(item)?.0),
    }
}

fn parse(source: &str) -> Vec<Item> {
    syn::parse_file(source).expect("our own source parses").items
}

/// Whether `code` is only for tests, for training or for some CPUs.
fn is_conditional(code: &impl ToTokens) -> bool {
    let attributes = |input: syn::parse::ParseStream<'_>| {
        let attributes = input.call(syn::Attribute::parse_outer)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    syn::parse::Parser::parse2(attributes, code.to_token_stream())
        .is_ok_and(|attributes| attributes.iter().any(|attribute| attribute.path().is_ident("cfg")))
}

/// The imports of `tree`, which stands after the path `before`.
fn flatten(tree: &UseTree, before: &[String]) -> Vec<Import> {
    let extended = |name: &Ident| match name.to_string().as_str() {
        "super" => before[..before.len() - 1].to_vec(),
        "self" => before.to_vec(),
        _ => [before, &[name.to_string()]].concat(),
    };
    match tree {
        UseTree::Path(step) => flatten(&step.tree, &extended(&step.ident)),
        UseTree::Group(group) => group.items.iter().flat_map(|tree| flatten(tree, before)).collect(),
        UseTree::Name(leaf) => {
            let path = extended(&leaf.ident);
            vec![Import { alias: path[path.len() - 1].clone(), path }]
        }
        UseTree::Rename(leaf) => vec![Import { path: extended(&leaf.ident), alias: leaf.rename.to_string() }],
        // The stand-in's prelude is its one trait.
        UseTree::Glob(_) if before == [STAND_IN, "prelude"] => {
            vec![Import { path: vec![STAND_IN.into(), "Simd".into()], alias: "Simd".into() }]
        }
        UseTree::Glob(_) => Vec::new(),
    }
}

impl Module {
    /// The module of a portable file.
    pub(crate) fn portable(file: &SourceFile) -> Module {
        let inner = file.path.trim_end_matches(".rs").trim_end_matches("/mod").replace('/', "::");
        let path = path_of(&format!("{}::{inner}", file.crate_name));
        let mut items = parse(file.text);
        items.retain(|item| !is_conditional(item) && !matches!(item, Item::Macro(_) | Item::Mod(_)));
        if path.starts_with(&path_of(LANES_HOME)) {
            items.retain(|item| subject(item).is_none_or(|name| name != LANES));
        }
        for item in &mut items {
            if let Item::Impl(block) = item {
                block.items.retain(|member| !is_conditional(member));
            }
        }
        Module::new(path, items)
    }

    /// The module that stands in for the engine's vector library.
    pub(crate) fn stand_in(source: &str) -> Module {
        Module::new(path_of(STAND_IN), parse(source))
    }

    /// The program's root, all of which is kept.
    pub(crate) fn root(source: &str) -> Module {
        let mut root = Module::new(Path::new(), parse(source));
        root.fixed.extend(root.items.drain(..).map(ToTokens::into_token_stream));
        root
    }

    fn new(path: Path, items: Vec<Item>) -> Module {
        let mut module = Module {
            path,
            imports: Vec::new(),
            macros: TokenStream::new(),
            fixed: TokenStream::new(),
            items: Vec::new(),
        };
        for item in items {
            match &item {
                // Imports are pointed past a re-export.
                Item::Use(syn::ItemUse {
                    vis: Visibility::Public(_) | Visibility::Restricted(_), ..
                }) => {}
                Item::Macro(definition) if definition.ident.is_some() => item.to_tokens(&mut module.macros),
                Item::Use(syn::ItemUse { tree: tree @ UseTree::Path(first), .. }) if first.ident != "std" => {
                    let imports = match first.ident.to_string().as_str() {
                        "crate" => flatten(&first.tree, &module.path[..1]),
                        "self" | "super" => flatten(tree, &module.path),
                        _ => flatten(tree, &[]),
                    };
                    module.imports.extend(imports);
                }
                Item::Use(_) => item.to_tokens(&mut module.fixed),
                _ => module.items.push(item),
            }
        }
        module
    }

    /// Its name in the program.
    pub(crate) fn name(&self) -> Ident {
        format_ident!("{}", self.path.join("_"))
    }

    /// The names of the items that it imports as `alias`.
    pub(crate) fn imported_as(&self, alias: &str) -> impl Iterator<Item = &String> {
        self.imports
            .iter()
            .filter(move |import| import.alias == alias)
            .filter_map(|import| import.path.last())
    }

    fn visibility_of(&self, name: &str) -> Option<&Visibility> {
        self.items
            .iter()
            .filter_map(declaration)
            .find(|(own, _)| *own == name)
            .map(|(_, visibility)| visibility)
    }

    /// Its imports of those of `modules` and of their items that are in the program.
    fn import_trees(&self, modules: &[Module]) -> Vec<TokenStream> {
        let mut trees = Vec::new();
        let mut leaves = vec![Vec::new(); modules.len()];
        for Import { path, alias } in &self.imports {
            let alias = format_ident!("{alias}");
            if let Some(module) = modules.iter().find(|module| module.path == *path) {
                let name = module.name();
                trees.push(quote!(#name as #alias));
            } else if let Some((name, parent)) = path.split_last() {
                let item = format_ident!("{name}");
                for home in homes(modules, parent, name) {
                    leaves[home].push(if item == alias { quote!(#item) } else { quote!(#item as #alias) });
                }
            }
        }
        for (module, leaves) in modules.iter().zip(leaves).filter(|(_, leaves)| !leaves.is_empty()) {
            let name = module.name();
            match &leaves[..] {
                [leaf] => trees.push(quote!(#name::#leaf)),
                _ => trees.push(quote!(#name::{#(#leaves),*})),
            }
        }
        trees
    }

    /// Its code in a program of `modules`. Each module sees what the root imports.
    pub(crate) fn code(&self, modules: &[Module]) -> TokenStream {
        let Module { path, fixed, items, .. } = self;
        let trees = self.import_trees(modules);
        if path.is_empty() {
            return quote!(use crate::{#(#trees),*}; #fixed);
        }
        let name = self.name();
        quote!(mod #name { use crate::{*, #(#trees),*}; #fixed #(#items)* })
    }
}

/// The indices of the `modules` that may declare what is imported as `parent::name`.
///
/// That is `parent` itself, or else the modules within it that it could re-export from, where `pub` goes before
/// `pub(crate)`. If there are none or several, the compiler says so where the name is used or imported.
fn homes(modules: &[Module], parent: &[String], name: &str) -> Vec<usize> {
    let stand_in = path_of(STAND_IN);
    let parent = if name == LANES && parent.starts_with(&path_of(LANES_HOME)) { &stand_in } else { parent };
    let distance = |module: &Module| match module.visibility_of(name)? {
        _ if module.path == parent => Some(0),
        Visibility::Public(_) if module.path.starts_with(parent) => Some(1),
        Visibility::Restricted(_) if module.path.starts_with(parent) => Some(2),
        _ => None,
    };
    let Some(least) = modules.iter().filter_map(distance).min() else { return Vec::new() };
    (0..modules.len()).filter(|&index| distance(&modules[index]) == Some(least)).collect()
}
