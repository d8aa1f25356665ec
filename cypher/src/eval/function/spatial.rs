use gdbfuzz_graph::{Point, Value};

use super::misfit;
use crate::Departure;
use crate::eval::{ErrorKind, Eval, Run, Val, failure, unsupported};

const EARTH_RADIUS_METRES: f64 = 6_378_140.0;
const SYSTEMS: [(u16, &str); 4] = [
    (Point::CARTESIAN, "cartesian"),
    (Point::CARTESIAN_3D, "cartesian-3d"),
    (Point::WGS84, "wgs-84"),
    (Point::WGS84_3D, "wgs-84-3d"),
];

pub(crate) fn point(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Map(entries)] = arguments else { return misfit() };
    if entries.values().any(Val::is_null) {
        return Ok(Val::Null);
    }
    let named =
        SYSTEMS.iter().find(|(srid, name)| match (entries.get("srid"), entries.get("crs")) {
            (Some(Val::Int(given)), None) => *given == i64::from(*srid),
            (None, Some(Val::Str(given))) => given.eq_ignore_ascii_case(name),
            _ => false,
        });
    let mut coordinate = |keys: [&str; 2]| {
        keys.iter().find_map(|key| entries.get(*key)).and_then(|value| run.observed(value).float())
    };
    let (x, y, z) = (
        coordinate(["x", "longitude"]),
        coordinate(["y", "latitude"]),
        coordinate(["z", "height"]),
    );
    let (Some(x), Some(y)) = (x, y) else {
        return failure(ErrorKind::ArgumentError, "a point needs two coordinates");
    };
    let is_single = run.departs(Departure::SinglePrecisionPoints);
    let [x, y] = [x, y].map(|each| if is_single { f64::from(each as f32) } else { each });
    let by_keys = 2 * usize::from(entries.contains_key("longitude")) + usize::from(z.is_some());
    let point = Point { srid: named.unwrap_or(&SYSTEMS[by_keys]).0, x, y, z };
    if ![x, y, z.unwrap_or(0.0)].iter().all(|each| each.is_finite())
        || (point.is_geographic() && y.abs() > 90.0)
    {
        return failure(ErrorKind::ArgumentError, "a coordinate is out of range");
    }
    let has_height = matches!(point.srid, Point::CARTESIAN_3D | Point::WGS84_3D);
    let understood = 2 + usize::from(z.is_some()) + usize::from(named.is_some());
    if entries.len() != understood
        || has_height != z.is_some()
        || (point.is_geographic() && x.abs() > 180.0)
    {
        return unsupported("this form of point");
    }
    Ok(Val::atom(Value::Point(point)))
}

pub(crate) fn component(point: &Point, key: &str) -> Eval<Val> {
    let coordinate = match (key, point.is_geographic()) {
        ("x", _) | ("longitude", true) => Some(point.x),
        ("y", _) | ("latitude", true) => Some(point.y),
        ("z", _) | ("height", true) => point.z,
        ("srid", _) => return Ok(Val::Int(point.srid.into())),
        ("crs", _) => {
            let system = SYSTEMS.iter().find(|(srid, _)| *srid == point.srid);
            return Ok(system.map_or(Val::Null, |(_, name)| (*name).into()));
        }
        _ => None,
    };
    let missing = || failure(ErrorKind::ArgumentError, format!("this point has no {key:?}"));
    coordinate.map_or_else(missing, |coordinate| Ok(Val::Float(coordinate)))
}

/// The points, if they are all of one system.
fn points<const N: usize>(arguments: &[Val]) -> Option<[Point; N]> {
    let points = arguments.iter().filter_map(|argument| match argument {
        Val::Atom(atom) if let Value::Point(point) = **atom => Some(point),
        _ => None,
    });
    let points: [Point; N] = points.collect::<Vec<_>>().try_into().ok()?;
    points.iter().all(|point| point.srid == points[0].srid).then_some(points)
}

pub(crate) fn distance(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let Some([from, to]) = points(arguments) else { return Ok(Val::Null) };
    let heights = (from.z.unwrap_or(0.0), to.z.unwrap_or(0.0));
    let rise = heights.0 - heights.1;
    if !from.is_geographic() {
        let squares = (from.x - to.x).powi(2) + (from.y - to.y).powi(2) + rise.powi(2);
        return Ok(if from == to {
            Val::Float(0.0)
        } else {
            run.rounded_by_library(squares.sqrt())
        });
    }
    let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let share = haversine(to.y - from.y)
        + from.y.to_radians().cos() * to.y.to_radians().cos() * haversine(to.x - from.x);
    let angle = 2.0 * share.sqrt().atan2((1.0 - share).sqrt());
    let metres = (angle * (EARTH_RADIUS_METRES + (heights.0 + heights.1) / 2.0)).hypot(rise);
    // The formula loses digits between close points and between opposite ones.
    let is_single = run.departs(Departure::SinglePrecisionPoints);
    let precision = if is_single { f32::EPSILON.into() } else { f64::EPSILON };
    let error = EARTH_RADIUS_METRES * 8.0 * precision / (1.0 - share).max(0.0).sqrt();
    Ok(if from == to { Val::Float(0.0) } else { run.inexact(metres, error) })
}

pub(crate) fn within_box(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let Some([point, low, high]) = points(arguments) else { return Ok(Val::Null) };
    if low.y > high.y || low.z > high.z || (low.x > high.x && !point.is_geographic()) {
        run.undetermined("the corners of a box are the wrong way round");
    }
    // A box on the globe may cross the date line.
    let across = match low.x > high.x {
        true => point.x >= low.x || point.x <= high.x,
        false => (low.x..=high.x).contains(&point.x),
    };
    Ok(Val::Bool(
        across && (low.y..=high.y).contains(&point.y) && (low.z..=high.z).contains(&point.z),
    ))
}
