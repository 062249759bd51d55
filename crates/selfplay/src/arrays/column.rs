//! One array of an `.npz` file, row by row.

use std::fs::File;
use std::io::{self, BufReader, Read};

use npyz::{DType, NpyFile, Order};
use zip::ZipArchive;
use zip::result::ZipError;

/// An archive has one place to read at, so each array opens the file for itself.
pub(super) type Archive = ZipArchive<BufReader<File>>;

/// Adds the next `count` numbers of an array to a row.
type Fill<'a> = Box<dyn FnMut(&mut Vec<f64>, usize) -> io::Result<()> + 'a>;

/// An array of any of numpy's types of real numbers, since editing it in numpy often changes its type.
pub(super) struct Column<'a> {
    name: &'static str,
    width: usize,
    pub(super) rows: u64,
    fill: Fill<'a>,
    row: Vec<f64>,
}

fn filler<'a, T: npyz::Deserialize + 'a>(
    file: NpyFile<impl Read + 'a>,
    widen: fn(T) -> f64,
) -> Option<Fill<'a>> {
    let mut numbers = file.data::<T>().ok()?;
    Some(Box::new(move |row, count| {
        numbers.by_ref().take(count).try_for_each(|number| number.map(|number| row.push(widen(number))))
    }))
}

impl<'a> Column<'a> {
    /// The array of this name, which must have `width` numbers in each row. `None` if there is none.
    pub(super) fn open(
        archive: &'a mut Archive,
        name: &'static str,
        width: usize,
    ) -> Result<Option<Column<'a>>, String> {
        let fault =
            |fault: &dyn ToString| format!("the array `{name}` cannot be read: {}", fault.to_string());
        let path = format!("{name}.npy");
        // An entry's checksum is tested only at its very end, which reading its numbers does not reach.
        match archive.by_name(&path).and_then(|mut entry| Ok(io::copy(&mut entry, &mut io::sink())?)) {
            Err(ZipError::FileNotFound) => return Ok(None),
            checked => checked.map_err(|error| fault(&error))?,
        };
        let entry = archive.by_name(&path).map_err(|error| fault(&error))?;
        let file = NpyFile::new(BufReader::new(entry)).map_err(|error| fault(&error))?;
        let shape = file.shape().to_vec();
        let row_size = |rest: &[u64]| rest.iter().try_fold(1u64, |size, &each| size.checked_mul(each));
        let Some((&rows, _)) = shape.split_first().filter(|(_, rest)| row_size(rest) == Some(width as u64))
        else {
            return Err(format!(
                "the array `{name}` must have {width} number(s) in each row, but its shape is {shape:?}"
            ));
        };
        if file.order() == Order::Fortran && width > 1 {
            return Err(format!(
                "the array `{name}` is in Fortran's order; save numpy.ascontiguousarray of it"
            ));
        }
        let kind = match file.dtype() {
            DType::Plain(kind) => format!("{}{}", kind.type_char().to_str(), kind.size_field()),
            _ => String::new(),
        };
        let fill = match kind.as_str() {
            "b1" => filler::<bool>(file, f64::from),
            "i1" => filler::<i8>(file, f64::from),
            "u1" => filler::<u8>(file, f64::from),
            "i2" => filler::<i16>(file, f64::from),
            "u2" => filler::<u16>(file, f64::from),
            "i4" => filler::<i32>(file, f64::from),
            "u4" => filler::<u32>(file, f64::from),
            "i8" => filler::<i64>(file, |number| number as f64),
            "u8" => filler::<u64>(file, |number| number as f64),
            "f4" => filler::<f32>(file, f64::from),
            "f8" => filler::<f64>(file, f64::from),
            _ => None,
        };
        let fill = fill
            .ok_or_else(|| format!("the array `{name}` must hold booleans, integers, float32 or float64"))?;
        Ok(Some(Column { name, width, rows, fill, row: Vec::new() }))
    }

    /// Its name.
    pub(super) fn name(&self) -> &'static str {
        self.name
    }

    /// The next row.
    pub(super) fn next_row(&mut self) -> Result<&[f64], String> {
        self.row.clear();
        (self.fill)(&mut self.row, self.width)
            .map_err(|fault| format!("`{}` cannot be read: {fault}", self.name))?;
        Ok(&self.row)
    }
}
