//! Some positions as the layers on tensors read them.
//!
//! For the CPU's kernels, a table has a row for each distinct profile or class, and only legal moves have rows.
//! For burn's own operations, every board and square has its own row, so shapes depend on the batch's size alone.

use std::iter::zip;
use std::sync::Arc;

use burn::Tensor;
use burn::tensor::Device;
use uttt_game::tactics::{Tag, TaggedMoves};
use uttt_game::{Position, grid};

use super::ops::Lookup;
use super::tensor;
use super::tensors::select;
use crate::features::{Features, Subject};
use crate::patterns::KINDS;
use crate::phases::phase;
use crate::places::{LINE_CLASS, LINES, PLACE_CLASS, role, tag_number};

/// The inputs of a batch. Each [`Lookup`] is named for the rows that it fills, and then for those that it reads.
pub struct Inputs {
    pub(super) device: Device,
    /// Those of each position.
    open_cells: Vec<usize>,
    /// Whether the CPU's kernels run the layers.
    pub(super) has_kernels: bool,
    /// By [`Subject`], the profile or class of each row of a table.
    pub(super) entries: [Vec<u16>; 2],
    /// For the kernels, the boards hold their rows in the tables, in place of profiles and classes.
    pub(super) features: Arc<[Features]>,
    /// The number of each position's legal moves.
    pub(super) move_counts: Vec<usize>,
    /// The row of each legal move.
    pub(super) legal_rows: Vec<usize>,
    /// For each board, its row of a boards' table.
    pub(crate) profiles: Lookup,
    pub(crate) roles: Lookup,
    pub(crate) board_lines: Lookup,
    pub(crate) line_profiles: Lookup,
    pub(crate) line_classes: Lookup,
    /// For each position, its nine boards.
    pub(crate) pool: Lookup,
    pub(crate) move_cells: Lookup,
    pub(crate) move_tags: Lookup,
    pub(crate) move_boards: Lookup,
    /// For each move, the board that it sends the opponent to.
    pub(crate) move_targets: Lookup,
    pub(crate) move_positions: Lookup,
}

/// A legal move of the position with this number.
#[derive(Clone, Copy)]
struct Legal {
    position: usize,
    board: usize,
    cell: usize,
    tag: usize,
}

fn legal_moves(positions: &[Position]) -> Vec<Legal> {
    let mut moves = Vec::with_capacity(12 * positions.len());
    for (number, position) in positions.iter().enumerate() {
        moves.extend(TaggedMoves::new(position).as_slice().iter().map(|&each| Legal {
            position: number,
            board: each.mv.board(),
            cell: each.mv.cell(),
            tag: tag_number(each),
        }));
    }
    moves
}

/// Each big line with each of its boards.
fn line_boards() -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..24).map(|index| (index / 3, LINES[index / 3][index % 3]))
}

fn roles(features: &[Features]) -> impl Iterator<Item = usize> {
    features.iter().flat_map(|own| (0..9).map(|board| role(own.playable, board)))
}

/// The distinct `entries` in rising order, and for each entry its place in that list.
pub(super) fn distinct(subject: Subject, entries: impl Iterator<Item = u16>) -> (Vec<u16>, Vec<u16>) {
    let mut places = vec![0; subject.inputs().len() / subject.input_count()];
    entries.for_each(|entry| places[usize::from(entry)] = 1);
    let mut list = vec![0; places.len()];
    let mut count = 0;
    for (entry, place) in zip(0.., &mut places) {
        list[usize::from(count)] = entry;
        count += std::mem::replace(place, count);
    }
    list.truncate(count.into());
    (list, places)
}

impl Inputs {
    /// The inputs for the CPU's kernels. There must be some `positions`, and none may be over.
    pub fn for_kernels(positions: &[Position]) -> Arc<Inputs> {
        let count = positions.len();
        let mut features = Vec::from_iter(positions.iter().map(Features::new));
        let boards = || features.iter().flat_map(|own| &own.boards);
        let (profiles, profile_rows) = distinct(Subject::Boards, boards().map(|board| board.profile));
        let (classes, class_rows) = distinct(Subject::Cells, boards().flat_map(|board| board.classes));
        for board in features.iter_mut().flat_map(|own| &mut own.boards) {
            board.profile = profile_rows[usize::from(board.profile)];
            board.classes = board.classes.map(|class| class_rows[usize::from(class)]);
        }
        let profile = |number: usize, board: usize| usize::from(features[number].boards[board].profile);
        let moves = legal_moves(positions);
        let by_move = |source: &dyn Fn(&Legal) -> usize| Lookup::sparse(moves.iter().map(source).enumerate());
        let lines = || {
            (0..count)
                .flat_map(|number| line_boards().map(move |(line, board)| (number, 8 * number + line, board)))
        };
        Arc::new(Inputs {
            profiles: Lookup::sparse((0..9 * count).map(|row| (row, profile(row / 9, row % 9)))),
            roles: Lookup::sparse(roles(&features).enumerate()),
            board_lines: Lookup::sparse(lines().map(|(number, line, board)| (9 * number + board, line))),
            line_profiles: Lookup::sparse(
                lines().map(|(number, line, board)| (line, profile(number, board))),
            ),
            line_classes: Lookup::sparse((0..8 * count).map(|row| (row, LINE_CLASS[row % 8]))),
            pool: Lookup::sparse((0..9 * count).map(|row| (row / 9, row))),
            move_cells: by_move(&|each| features[each.position].boards[each.board].classes[each.cell].into()),
            move_tags: by_move(&|each| each.tag),
            move_boards: by_move(&|each| 9 * each.position + each.board),
            move_targets: by_move(&|each| 9 * each.position + each.cell),
            move_positions: by_move(&|each| each.position),
            move_counts: positions.iter().map(|position| position.legal_moves().len()).collect(),
            legal_rows: (0..moves.len()).collect(),
            device: Device::flex(),
            open_cells: positions.iter().map(Position::open_cells).collect(),
            has_kernels: true,
            entries: [profiles, classes],
            features: features.into(),
        })
    }

    /// The inputs for burn's own operations on `device`.
    pub fn for_device(positions: &[Position], device: &Device) -> Arc<Inputs> {
        let count = positions.len();
        let features: Arc<[Features]> = positions.iter().map(Features::new).collect();
        let boards = || features.iter().flat_map(|own| own.boards);
        let moves = legal_moves(positions);
        let legal_rows =
            Vec::from_iter(moves.iter().map(|each| 81 * each.position + 9 * each.board + each.cell));
        let mut tags = vec![0; 81 * count];
        zip(&legal_rows, &moves).for_each(|(&row, each)| tags[row] = each.tag);
        let by_square = |sources, source: fn(usize) -> usize| {
            Lookup::shared([81, sources], (0..81).map(source).enumerate(), device)
        };
        Arc::new(Inputs {
            profiles: Lookup::Identity(9),
            roles: Lookup::one_hot([count, 9, 9], roles(&features), device),
            board_lines: Lookup::shared([9, 8], line_boards().map(|(line, board)| (board, line)), device),
            line_profiles: Lookup::shared([8, 9], line_boards(), device),
            line_classes: Lookup::shared([8, 3], LINE_CLASS.into_iter().enumerate(), device),
            pool: Lookup::shared([1, 9], (0..9).map(|board| (0, board)), device),
            move_cells: Lookup::Identity(81),
            move_tags: Lookup::one_hot([count, 81, 2 * Tag::COUNT], tags.into_iter(), device),
            move_boards: by_square(9, |square| square / 9),
            move_targets: by_square(9, |square| square % 9),
            move_positions: by_square(1, |_| 0),
            move_counts: positions.iter().map(|position| position.legal_moves().len()).collect(),
            legal_rows,
            device: device.clone(),
            open_cells: positions.iter().map(Position::open_cells).collect(),
            has_kernels: false,
            entries: [
                boards().map(|board| board.profile).collect(),
                boards().flat_map(|board| board.classes).collect(),
            ],
            features,
        })
    }

    /// The phase among `count` that its positions share.
    pub(super) fn phase(&self, count: usize) -> usize {
        let first = phase(self.open_cells[0], count);
        assert!(
            self.open_cells.iter().all(|&own| phase(own, count) == first),
            "positions must share a phase"
        );
        first
    }

    /// An encoder's inputs, for each row of its tables.
    pub(crate) fn encoder_inputs(&self, subject: Subject) -> Tensor<2> {
        let entries = &self.entries[subject as usize];
        if self.has_kernels {
            return encoder_inputs(subject, entries);
        }
        let (all, length) = (subject.inputs(), subject.input_count());
        select(
            tensor(all.to_vec(), [all.len() / length, length], &self.device),
            entries.iter().map(|&entry| entry.into()),
        )
    }

    /// For each row of a cells' table, its kind as a one-hot row.
    pub(crate) fn cell_kinds(&self) -> Tensor<2> {
        let kind = |&class: &u16| {
            let flags = &Subject::Cells.inputs_of(class)[Subject::Cells.input_count() - (KINDS - 1)..];
            flags.iter().take_while(|&&flag| flag == 0.0).count()
        };
        select(Tensor::eye(KINDS, &self.device), self.entries[Subject::Cells as usize].iter().map(kind))
    }

    /// The rows of the boards that `select` gives a bit for.
    pub(super) fn rows_where(&self, select: impl Fn(&Features) -> u16) -> Vec<usize> {
        let mut rows = Vec::with_capacity(9 * self.features.len());
        zip((0..).step_by(9), self.features.iter())
            .for_each(|(first, own)| rows.extend(grid::places(select(own)).map(|board| first + board)));
        rows
    }

    /// A row for each board, which is 1 if it is open and else 0.
    pub(crate) fn open_boards(&self) -> Tensor<2> {
        let open = self.features.iter().flat_map(|own| (0..9).map(|board| f32::from(own.open >> board & 1)));
        tensor(open.collect(), [9 * self.features.len(), 1], &self.device)
    }

    /// For each board, whether it is a corner, an edge or the centre.
    pub(crate) fn place_classes(&self) -> Lookup {
        let count = self.features.len();
        let classes = (0..9 * count).map(|row| PLACE_CLASS[row % 9]);
        if self.has_kernels {
            Lookup::sparse(classes.enumerate())
        } else {
            Lookup::one_hot([count, 9, 3], classes, &self.device)
        }
    }
}

/// The inputs of these `entries`, on the CPU.
pub(super) fn encoder_inputs(subject: Subject, entries: &[u16]) -> Tensor<2> {
    let rows = Vec::from_iter(entries.iter().map(|&entry| subject.inputs_of(entry))).concat();
    tensor(rows, [entries.len(), subject.input_count()], &Device::flex())
}
