//! The stored libraries, compiled. It is built when first needed, and can always be built again.

use crate::base::limits::{MAX_FUNCTIONS, MAX_SCRIPT_BYTES};
use crate::base::{Error, Result, check};
use crate::script::{Function, Limits, Vm, shebang};

pub struct Library {
    pub name: Vec<u8>,
    pub functions: Vec<Function>,
    code_bytes: usize,
}

pub struct Registry {
    pub vm: Box<Vm>,
    pub libraries: Vec<Library>,
    /// Each function's library and place there, in the order of their names without case.
    index: Vec<(usize, usize)>,
}

fn compare(a: &[u8], b: &[u8]) -> core::cmp::Ordering {
    a.iter().map(u8::to_ascii_lowercase).cmp(b.iter().map(u8::to_ascii_lowercase))
}

impl Registry {
    pub fn new(limits: Limits) -> Result<Self> {
        Ok(Self { vm: Vm::for_functions(limits)?, libraries: Vec::new(), index: Vec::new() })
    }

    pub fn function_count(&self) -> usize {
        self.index.len()
    }

    /// The function with this name, in any letter case, and the interpreter that runs it.
    pub fn find(&mut self, name: &[u8]) -> Option<(&Function, &mut Vm)> {
        let function = |&(library, at): &(usize, usize)| &self.libraries[library].functions[at];
        let found = self.index.binary_search_by(|place| compare(&function(place).name, name)).ok()?;
        Some((function(&self.index[found]), &mut self.vm))
    }

    /// Compiles libraries and checks that they can join these. Pass the result to `add` or `release`.
    pub fn stage(&mut self, codes: &[&[u8]], replaces: bool, limits: Limits) -> Result<Vec<Library>> {
        let mut staged = Vec::new();
        let outcome = codes.iter().try_for_each(|code| {
            check(code.len() <= MAX_SCRIPT_BYTES, "TOOLARGE a library may have at most 4 MB")?;
            check(staged.len() < MAX_FUNCTIONS, TOO_MANY)?;
            let (name, body) = shebang::of_library(code)?;
            let kept = if replaces { &[] } else { &self.libraries[..] };
            if kept.iter().chain(&staged).any(|library| library.name == name) {
                return Err(Error::quoting(&[b"ERR Library '", name, b"' already exists"]));
            }
            let functions = self.vm.load_library(body, limits)?;
            staged.push(Library { name: name.into(), functions, code_bytes: code.len() });
            Ok(())
        });
        match outcome.and_then(|()| self.check(&staged)) {
            Ok(()) => Ok(staged),
            Err(error) => {
                self.release(staged);
                Err(error)
            }
        }
    }

    fn check(&self, staged: &[Library]) -> Result {
        let kept = self.libraries.iter().filter(|old| staged.iter().all(|new| new.name != old.name));
        let all: Vec<&Library> = kept.chain(staged).collect();
        let index = sorted(&all);
        check(index.len() <= MAX_FUNCTIONS, TOO_MANY)?;
        let bytes: usize = all.iter().map(|library| library.code_bytes).sum();
        check(bytes <= 2 * MAX_SCRIPT_BYTES, "TOOLARGE all libraries may have at most 8 MB")?;
        let name = |(library, at): (usize, usize)| &all[library].functions[at].name;
        match index.windows(2).find(|pair| compare(name(pair[0]), name(pair[1])).is_eq()) {
            Some(pair) => Err(Error::quoting(&[b"ERR Function ", name(pair[1]), b" already exists"])),
            None => Ok(()),
        }
    }

    pub fn add(&mut self, staged: Vec<Library>) {
        self.remove(&|name| staged.iter().any(|library| library.name == name));
        self.libraries.extend(staged);
        self.reindex();
    }

    pub fn remove(&mut self, is_gone: &dyn Fn(&[u8]) -> bool) {
        let gone = self.libraries.extract_if(.., |library| is_gone(&library.name)).collect();
        self.release(gone);
        self.reindex();
    }

    pub fn release(&mut self, libraries: Vec<Library>) {
        let functions = libraries.iter().flat_map(|library| &library.functions);
        functions.for_each(|function| self.vm.release(function.compiled));
    }

    fn reindex(&mut self) {
        self.index = sorted(&self.libraries.iter().collect::<Vec<_>>());
    }
}

const TOO_MANY: &str = "TOOLARGE a store holds at most 10000 functions";

fn sorted(libraries: &[&Library]) -> Vec<(usize, usize)> {
    let mut places = Vec::new();
    for (index, library) in libraries.iter().enumerate() {
        places.extend((0..library.functions.len()).map(|at| (index, at)));
    }
    let name = |&(library, at): &(usize, usize)| &libraries[library].functions[at].name;
    crate::base::sort_by(&mut places, |a, b| compare(name(a), name(b)));
    places
}
