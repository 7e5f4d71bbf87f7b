//! A picture of where a tensor's errors lie. Its `Display` is the legend.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;

/// Along each side. A cell then has two pixels or more, so one wrong row can be seen.
const MOST_CELLS: usize = 512;
const LONG_SIDE_PIXELS: usize = 2 * MOST_CELLS;
const SHORT_SIDE_PIXELS: usize = 64;
/// Where the last mode is shorter, as an image's channels are, the one before it runs across too.
const LEAST_WIDTH: usize = 16;
/// It sets the outermost cells off from the viewer's background.
const FRAME_PIXELS: usize = 8;
/// Up to this many failing cells each get a box around them, or they would be lost among the rest.
const MOST_BOXED: usize = 100;
const BOX_MARGIN_PIXELS: usize = 6;
/// From the limit to the darkest red.
const DECADES: f64 = 3.0;

type Colour = [u8; 3];
const FRAME: Colour = [200, 200, 200];
const EQUAL: Colour = [255, 255, 255];
const PASSING: [Colour; 2] = [[222, 235, 247], [107, 174, 214]];
const FAILING: [Colour; 2] = [[255, 170, 0], [150, 0, 20]];
const INFINITE: Colour = [0, 0, 0];

pub(super) struct Picture {
    /// Down and across.
    axes: [Axis; 2],
    /// The modes longer than 1.
    modes: Vec<usize>,
    /// How many of them run down. With none, a vector is wrapped.
    modes_down: usize,
    elements: usize,
    tolerance: f64,
    /// The bits of each cell's largest error, which are ordered as the errors are.
    cells: Vec<AtomicU64>,
}

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    /// A power of two, so that cells line up with tiles.
    per_cell: usize,
    cells: usize,
}

impl Axis {
    fn new(length: usize) -> Self {
        let per_cell = length.div_ceil(MOST_CELLS).next_power_of_two();
        Self {
            length,
            per_cell,
            cells: length.div_ceil(per_cell),
        }
    }
}

impl Picture {
    /// The last mode runs across and the others down. A vector is wrapped into a square.
    pub fn new(lengths: &[usize], tolerance: f64) -> Self {
        let modes: Vec<_> = (0..lengths.len())
            .filter(|&mode| lengths[mode] > 1)
            .collect();
        let elements: usize = lengths.iter().product();
        let width_from = |first: usize| modes[first..].iter().map(|&mode| lengths[mode]).product();
        let splits = (1..modes.len()).rev();
        let modes_down = splits
            .into_iter()
            .find(|&first| first == 1 || width_from(first) >= LEAST_WIDTH);
        let width: usize = modes_down.map_or(elements.isqrt().next_power_of_two(), width_from);
        let axes = [elements.div_ceil(width), width].map(Axis::new);
        let cells = (0..axes[0].cells * axes[1].cells).map(|_| AtomicU64::new(0));
        Self {
            axes,
            modes_down: modes_down.unwrap_or(0),
            modes,
            elements,
            tolerance,
            cells: cells.collect(),
        }
    }

    /// Takes the errors of the elements from `index` on, in C's order.
    pub fn paint(&self, mut index: usize, mut errors: &[f64]) {
        let [down, across] = self.axes;
        while !errors.is_empty() {
            let (row, column) = (index / across.length, index % across.length);
            let in_cell = (across.per_cell - column % across.per_cell).min(across.length - column);
            let (these, rest) = errors.split_at(in_cell.min(errors.len()));
            let largest = these.iter().map(|error| error.to_bits()).max().unwrap_or(0);
            let cell = &self.cells[row / down.per_cell * across.cells + column / across.per_cell];
            if largest > cell.load(Relaxed) {
                cell.fetch_max(largest, Relaxed);
            }
            (index, errors) = (index + these.len(), rest);
        }
    }

    fn errors(&self) -> impl Iterator<Item = f64> {
        self.cells
            .iter()
            .map(|cell| f64::from_bits(cell.load(Relaxed)))
    }

    /// The error that is orange: the limit, or where that is 0 the least error of a cell.
    fn least_failing(&self) -> f64 {
        match self.tolerance {
            0.0 => self
                .errors()
                .filter(|&error| error > 0.0)
                .fold(f64::MAX, f64::min),
            limit => limit,
        }
    }

    fn colours(&self) -> Vec<Colour> {
        let passing = self.errors().filter(|&error| error <= self.tolerance);
        let (most_passing, least_failing) = (passing.fold(0.0, f64::max), self.least_failing());
        let colour = |error: f64| match error {
            0.0 => EQUAL,
            f64::INFINITY => INFINITE,
            _ if error <= self.tolerance => blend(PASSING, error / most_passing),
            _ => blend(FAILING, (error / least_failing).log10() / DECADES),
        };
        self.errors().map(colour).collect()
    }

    /// The pixels along each side of a cell.
    fn cell_pixels(&self) -> [usize; 2] {
        let square = LONG_SIDE_PIXELS / self.axes[0].cells.max(self.axes[1].cells);
        (self.axes).map(|axis| square.max(SHORT_SIDE_PIXELS.div_ceil(axis.cells)))
    }

    fn lines(&self) -> Vec<Vec<Colour>> {
        let ([down, across], [height, width]) = (self.axes, self.cell_pixels());
        let line = vec![FRAME; across.cells * width + 2 * FRAME_PIXELS];
        let mut lines = vec![line; down.cells * height + 2 * FRAME_PIXELS];
        let mut fill = |cell: usize, margin: usize, colour: Colour, is_solid: bool| {
            let span = |at: usize, size: usize| {
                FRAME_PIXELS + at * size - margin..=FRAME_PIXELS + (at + 1) * size + margin - 1
            };
            let (rows, columns) = (
                span(cell / across.cells, height),
                span(cell % across.cells, width),
            );
            for row in rows.clone() {
                if is_solid || row == *rows.start() || row == *rows.end() {
                    lines[row][columns.clone()].fill(colour);
                }
                (lines[row][*columns.start()], lines[row][*columns.end()]) = (colour, colour);
            }
        };

        let colours = self.colours();
        for (cell, &colour) in colours.iter().enumerate() {
            let (row, column) = (cell / across.cells, cell % across.cells);
            // The last row of a wrapped vector may end early.
            if row * down.per_cell * across.length + column * across.per_cell < self.elements {
                fill(cell, 0, colour, true);
            }
        }
        let failing = (0..)
            .zip(self.errors())
            .filter(|&(_, error)| error > self.tolerance);
        let failing: Vec<_> = failing.map(|(cell, _)| cell).collect();
        if failing.len() <= MOST_BOXED && height.min(width) < BOX_MARGIN_PIXELS {
            for cell in failing {
                fill(cell, BOX_MARGIN_PIXELS, colours[cell], false);
            }
        }
        lines
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        let lines = self.lines();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, lines[0].len() as u32, lines.len() as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.add_text_chunk("Description".to_owned(), self.to_string())?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(lines.concat().as_flattened())?;
        writer.finish()?;
        Ok(file)
    }
}

fn blend([from, to]: [Colour; 2], share: f64) -> Colour {
    let share = share.clamp(0.0, 1.0);
    [0, 1, 2].map(|at| (f64::from(from[at]) * (1.0 - share) + f64::from(to[at]) * share) as u8)
}

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [down, across] = self.axes;
        let name = |modes: &[usize]| match modes {
            [first, .., last] => format!("modes {first} to {last}"),
            _ => format!("mode {}", modes[0]),
        };
        match self.modes.split_at(self.modes_down) {
            ([], _) => write!(f, "The elements run in rows of {}", across.length),
            (down, across) => write!(f, "It has {} down and {} across", name(down), name(across)),
        }?;
        let (height, width) = (down.per_cell, across.per_cell);
        writeln!(
            f,
            ". A cell shows the largest error of {height} by {width} elements."
        )?;
        let orange = if self.tolerance == 0.0 {
            "the least error"
        } else {
            "just over it"
        };
        write!(
            f,
            "White is equal, blue within the tolerance, orange {orange}, dark red {} times that, and black a NaN or an infinite error.",
            10f64.powf(DECADES)
        )
    }
}
