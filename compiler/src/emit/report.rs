//! The device's side of [`crate::report`].

use super::Emitter;
use super::code::Code;
use crate::ir::{AtomicOp, Expr, Scalar, SiteId};
use crate::passes::threads_can_exit;
use crate::report::{Conversion, Count, LOG_WORDS, MAX_VALUES, Piece};

impl Emitter<'_> {
    pub fn define_status(&mut self) {
        let template = format!(
            "// What the host reads when it next waits for the device.
typedef struct {{
    $U32 failed_site, failed_tag;
    $U64 values[{MAX_VALUES}];
    $U32 words_used, overflowed;
    $U64 words[{LOG_WORDS}];
}} $NAME;

typedef struct {{
    $GLOBAL $NAME* report;
    $U32 tag;
    bool failed;
}} cuport_status;"
        );
        self.helper("report", Scalar::U32, &template);
    }

    fn status_field(&self, field: &str) -> String {
        format!("status{}{field}", if self.current.is_kernel { "." } else { "->" })
    }

    pub fn thread_failed(&self) -> Code {
        Code::atom(self.status_field("failed"))
    }

    pub fn any_failed(&mut self) -> Code {
        let template = "$FN bool $NAME(const cuport_status* status) {\n    return *(volatile $GLOBAL $U32*)&status->report->failed_site != 0;\n}";
        Code::call(
            &self.helper("any_failed", Scalar::U32, template),
            [self.context_pointer("status")],
        )
    }

    /// Calls a helper that takes a site and values.
    fn record(&mut self, helper: &str, site: Option<SiteId>, values: &[Expr]) -> Code {
        let mut args = vec![Code::atom(self.context_pointer("status"))];
        args.extend(site.map(|site| Code::atom((site.0 + 1).to_string())));
        for value in values {
            let (ty, code) = (
                value.scalar(),
                if value.scalar().is_float() { self.expr(value) } else { self.converted(value) },
            );
            args.push(if ty.is_float() { self.bitcast(code, ty, ty.unsigned()) } else { code });
        }
        Code::call(helper, args)
    }

    pub fn failure(&mut self, site: Option<SiteId>, values: &[Expr]) -> Code {
        let stop = if threads_can_exit(self.dialect) {
            "asm volatile(\"exit;\");"
        } else {
            "status->failed = true;"
        };
        let helper = if site.is_some() {
            let swap =
                self.native_atomic(AtomicOp::CompareAndSwap, Scalar::U32).unwrap_or_default();
            let stores: String = (0..values.len())
                .map(|at| format!("        report->values[{at}] = value_{at};\n"))
                .collect();
            let template = format!(
                "// Records a failed check, unless one is recorded already. The thread does no more work.
$FN void $NAME(cuport_status* status, $U32 site{}) {{
    $GLOBAL cuport_report* report = status->report;
    if ({swap}(&report->failed_site, 0u, site) == 0) {{
        report->failed_tag = status->tag;
{stores}    }}
    {stop}
}}",
                parameters(values.len())
            );
            self.helper(
                &if values.len() == 2 {
                    "fail".to_owned()
                } else {
                    format!("fail_{}", values.len())
                },
                Scalar::U32,
                &template,
            )
        } else {
            self.helper(
                "give_up",
                Scalar::U32,
                &format!("$FN void $NAME(cuport_status* status) {{\n    {stop}\n}}"),
            )
        };
        self.record(&helper, site, values)
    }

    /// The format as a literal, if the device's `printf` is to be used and can print it.
    pub fn own_printf(&self, site: SiteId) -> Option<String> {
        let escaped = |byte: u8| match byte {
            b'%' => "%%".to_owned(),
            b'\n' => "\\n".to_owned(),
            b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
            b' '..=b'~' => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        let count = |prefix: &str, count: Count| match count {
            Count::Absent => Some(String::new()),
            Count::Fixed(count) => Some(format!("{prefix}{count}")),
            Count::Value(_) => None,
        };
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => Some(text.bytes().map(escaped).collect()),
            Piece::Printf(Conversion { flags, width, precision, bits, letter, .. })
                if !"sp".contains(*letter) =>
            {
                let size = match bits {
                    _ if !"diouxX".contains(*letter) => "",
                    8 => "hh",
                    16 => "h",
                    32 => "",
                    _ => self.spelt("ll", "l"),
                };
                Some(format!(
                    "%{flags}{}{}{size}{letter}",
                    count("", *width)?,
                    count(".", *precision)?
                ))
            }
            _ => None,
        };
        let site = self.stands_alone.then(|| &self.module.sites[site.0])?;
        Some(format!("\"{}\"", site.message.iter().map(piece).collect::<Option<String>>()?))
    }

    pub fn print(&mut self, site: SiteId, values: &[Expr]) -> Code {
        if let Some(format) = self.own_printf(site) {
            let values = values.iter().map(|value| self.expr(value));
            return Code::call("printf", [Code::atom(format)].into_iter().chain(values));
        }
        let (count, add) =
            (values.len(), self.native_atomic(AtomicOp::Add, Scalar::U32).unwrap_or_default());
        let stores: String = (0..count)
            .map(|at| format!("    report->words[at + {}] = value_{at};\n", at + 1))
            .collect();
        let template = format!(
            "// Leaves values for the host to format and print.
$FN void $NAME(cuport_status* status, $U32 site{}) {{
    volatile $GLOBAL cuport_report* report = status->report;
    if (report->overflowed) return;
    const $U32 at = {add}(&status->report->words_used, {}u);
    if (at + {count} >= {LOG_WORDS}) {{
        if (at < {LOG_WORDS}) report->words[at] = 0;
        report->overflowed = 1;
        return;
    }}
    report->words[at] = (($U64)status->tag << 32) | ({count} << 24) | site;
{stores}}}",
            parameters(count),
            count + 1
        );
        let helper = self.helper(&format!("print_{count}"), Scalar::U32, &template);
        self.record(&helper, Some(site), values)
    }
}

fn parameters(count: usize) -> String {
    (0..count).map(|at| format!(", $U64 value_{at}")).collect()
}
