/// Collects changed copies of one thing. A change that does nothing is harmless: the copy weighs
/// as much as the original, and is dropped later.
pub(super) struct Variants<'a, T> {
    original: &'a T,
    pub all: Vec<T>,
}

impl<'a, T: Clone> Variants<'a, T> {
    pub fn of(original: &'a T) -> Self {
        Variants { original, all: Vec::new() }
    }

    pub fn edit(mut self, change: impl FnOnce(&mut T)) -> Self {
        let mut copy = self.original.clone();
        change(&mut copy);
        self.all.push(copy);
        self
    }

    /// One copy for each of `choices`.
    pub fn each<C>(self, choices: impl IntoIterator<Item = C>, put: impl Fn(&mut T, C)) -> Self {
        choices.into_iter().fold(self, |variants, choice| variants.edit(|copy| put(copy, choice)))
    }
}

/// Shorter copies of a list: without one item, and for a longer list with only one, or one half.
pub(super) fn shorter<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    const LONG: usize = 12;
    let (front, back) = items.split_at(items.len() / 2);
    let mut lists = if items.len() > 3 { vec![front.to_vec(), back.to_vec()] } else { Vec::new() };
    if items.len() > LONG {
        let run = items.len() / 4;
        let cuts = (0..4).map(|quarter| (quarter * run, (quarter + 1) * run));
        lists.extend(cuts.map(|(from, to)| [&items[..from], &items[to..]].concat()));
        return lists;
    }
    if items.len() > 2 {
        lists.extend(items.iter().map(|item| vec![item.clone()]));
    }
    lists.extend((0..items.len()).map(|at| [&items[..at], &items[at + 1..]].concat()));
    lists
}

/// The same, for a list that must not be empty.
pub(super) fn shorter_but_some<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    shorter(items).into_iter().filter(|list| !list.is_empty()).collect()
}
