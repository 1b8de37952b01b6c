use icu_datetime::input::Date;
use icu_datetime::{FixedCalendarDateTimeFormatter, fieldsets};
use icu_decimal::input::Decimal;
use icu_decimal::{CompactDecimalFormatter, DecimalFormatter};
use icu_locale_core::Locale;
use serde_json::{Value, json};

use super::{Converter, ValueType};

const LOCALES: &str = "en en-GB en-IN de de-CH fr fr-CA es es-MX pt pt-PT it nl pl cs ru uk tr sv da \
    fi hu ro el id vi hi bn th ar ar-EG fa he sw ja zh zh-Hant ko";

/// Null for each that is refused.
fn column(language: &str, value_type: ValueType, texts: &[&str]) -> Vec<Value> {
    let mut converter = Converter::to(value_type);
    for text in texts {
        converter.learn(text, language);
    }
    let convert = |text: &&str| converter.convert(text, language).unwrap_or_default();
    texts.iter().map(convert).collect()
}

fn alone(language: &str, value_type: ValueType, text: &str) -> Value {
    column(language, value_type, &[text]).remove(0)
}

#[test]
fn no_form_is_read_wrongly_and_at_most_a_tenth_is_null() {
    let forms: Vec<_> = include_str!("forms.tsv").lines().skip(1).collect();
    let mut wrong = Vec::new();
    let mut nulls = 0;
    for form in &forms {
        let [language, value_type, text, wanted] = form.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{form}");
        };
        let value = alone(
            language,
            serde_json::from_value(json!(value_type)).unwrap(),
            text,
        );
        let right = wanted.trim_matches(['(', ')']);
        let right = serde_json::from_str(right).unwrap_or(json!(right));
        nulls += usize::from(value.is_null());
        if value != right && !(value.is_null() && wanted.starts_with('(')) {
            wrong.push(format!("{form}\tgave {value}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(
        forms.len() >= 100 && nulls * 10 <= forms.len(),
        "{nulls} are null"
    );
}

#[test]
fn what_has_no_one_value_is_refused() {
    let numbers = "free|1.2.3|10^6|$3.45^9|500+|up to 20|from $5|~5|4.5/5|12:30|5 K|5T|5m views|$5MM|\
        Price - 45|minus 5|5 dozen|2 mil|1億2345万|▲500|50¢|12345678901234567890";
    for text in numbers.split('|') {
        assert_eq!(alone("en", ValueType::Number, text), Value::Null, "{text}");
    }
    let dates = "May 2013|May 31|5/31/13|3 days ago|before May 31, 2013|February 30, 2013|\
        May 31 - June 2, 2013|31/05/2556|3-5 Foo 2013|March 15, 1044 BC";
    for text in dates.split('|') {
        assert_eq!(alone("en-US", ValueType::Date, text), Value::Null, "{text}");
    }
    for text in [
        "May 31, 2013",
        "May 31, 2013 4:05 PM EST",
        "2013年5月31日 午後4:05",
    ] {
        assert_eq!(
            alone("en", ValueType::DateTime, text),
            Value::Null,
            "{text}"
        );
    }
}

#[test]
fn a_column_settles_what_one_value_leaves_open() {
    let numbers = |language, texts| json!(column(language, ValueType::Number, texts));
    assert_eq!(numbers("en", &["(733)", "1,200"]), json!([-733, 1200]));
    assert_eq!(numbers("en", &["(733)", "(12)"]), json!([null, null]));
    assert_eq!(numbers("", &["1,240", "3.5"]), json!([1240, 3.5]));
    assert_eq!(numbers("en", &["1.240", "1.240,50"]), json!([null, 1240.5]));
    assert_eq!(
        column("en-US", ValueType::Date, &["03/04/2024", "25/04/2024"]),
        ["2024-04-03", "2024-04-25"]
    );
}

/// Asserts that each text is read as its value or refused, and that most are read.
fn assert_read_back(value_type: ValueType, cases: Vec<(&str, String, Value)>) {
    let mut converter = Converter::to(value_type);
    let mut refused = 0;
    let mut wrong = Vec::new();
    for (tag, text, value) in &cases {
        match converter.convert(text, tag) {
            Ok(read) if read == *value || read.as_f64().is_some_and(|read| *value == read) => {}
            Ok(read) => wrong.push(format!("{tag}: {text:?} is {value}, and gave {read}")),
            Err(_) => refused += 1,
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(refused * 5 < cases.len(), "{refused} are refused");
}

#[test]
fn numbers_that_icu_formats_are_read_back_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut cases = Vec::new();
    for tag in LOCALES.split_whitespace() {
        let locale = || tag.parse::<Locale>().unwrap().into();
        let full = DecimalFormatter::try_new(locale(), Default::default()).unwrap();
        let preferences = || tag.parse::<Locale>().unwrap().into();
        let short =
            CompactDecimalFormatter::try_new_short(preferences(), Default::default()).unwrap();
        let long =
            CompactDecimalFormatter::try_new_long(preferences(), Default::default()).unwrap();
        let mut decimal = |limit: i64, powers: std::ops::Range<i16>| {
            let mut number = Decimal::from(random.i64(-limit..limit));
            number.multiply_pow10(random.i16(powers));
            let value = json!(number.to_string().parse::<f64>().unwrap());
            (number, value)
        };
        for _ in 0..30 {
            let (number, value) = decimal(10_000_000, -5..3);
            cases.push((tag, full.format_to_string(&number), value));
            // A compact number keeps two digits.
            let (number, value) = decimal(99, 1..13);
            cases.push((tag, short.format_to_string(&number), value.clone()));
            cases.push((tag, long.format_to_string(&number), value));
        }
    }
    assert_read_back(ValueType::Number, cases);
}

#[test]
fn dates_that_icu_formats_are_read_back_or_refused() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut cases = Vec::new();
    for tag in LOCALES.split_whitespace() {
        use fieldsets::YMDE;
        for fields in [YMDE::long(), YMDE::medium(), YMDE::short()] {
            let locale = tag.parse::<Locale>().unwrap();
            let formatter = FixedCalendarDateTimeFormatter::try_new(locale.into(), fields).unwrap();
            for _ in 0..25 {
                let (year, month, day) =
                    (random.i32(1900..2100), random.u8(1..13), random.u8(1..29));
                let date = Date::try_new_gregorian(year, month, day).unwrap();
                let value = json!(format!("{year}-{month:02}-{day:02}"));
                cases.push((tag, formatter.format(&date).to_string(), value));
            }
        }
    }
    assert_read_back(ValueType::Date, cases);
}
