//! The C# declarations, by csbindgen. Its structs and enums become the package's own, so none is written
//! twice.

use std::fs;

use heck::ToPascalCase;
use regex::Captures;

use crate::source::{self, Rewrite};

pub(crate) fn generate() -> String {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("lib.rs"), folder.path().join("Native.g.cs"));
    let source = source::read()
        .rewrite(r"\*mut Handle<\w+>", "*mut isize")
        .rewrite(r"\bHandle<(\w+)>", "${1}Handle")
        .rewrite(r"(-> |\*mut )bool\b", "${1}u8");
    fs::write(&input, source).unwrap();

    csbindgen::Builder::default()
        .input_extern_file(input)
        .csharp_namespace("Sightline")
        .csharp_class_name("Native")
        .csharp_dll_name("sightline_ffi")
        .csharp_dll_name_if("(UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS) && !UNITY_EDITOR", "__Internal")
        .csharp_use_function_pointer(false)
        .csharp_generate_const_filter(|name| name.starts_with("SIGHTLINE_"))
        .csharp_type_rename(rename)
        .generate_csharp_file(&output)
        .unwrap();
    publish(&fs::read_to_string(output).unwrap())
}

fn rename(name: String) -> String {
    match name.as_str() {
        // UnityEngine has a Pose.
        "Pose" => "NetPose".into(),
        // So has System.Threading a Barrier.
        "Barrier" => "SightBarrier".into(),
        // These hold pointers, so they stay inside the package.
        "Buffer" | "Claims" | "ConnectionOptions" | "ListenerOptions" | "WallPart" => format!("Raw{name}"),
        _ => name,
    }
}

fn publish(declarations: &str) -> String {
    let field = |field: &Captures| format!("public {} {}{}", &field[1], field[2].to_pascal_case(), &field[3]);
    // A `bool` field would make its struct one that the runtime has to copy.
    let flag = |flag: &Captures| {
        let (name, byte) = (flag[1].to_pascal_case(), &flag[1]);
        let accessors = format!("readonly get => {byte} != 0; set => {byte} = value ? (byte)1 : (byte)0;");
        format!("public bool {name} {{ {accessors} }}\n        private byte {byte};")
    };
    declarations
        .rewrite(r"(?m)^ */// <summary>\n.*\n.*</summary>\n( *)public uint size;", "${1}internal uint Size;")
        .rewrite(r"\[MarshalAs\(UnmanagedType.U1\)\] public bool (\w+);", flag)
        .rewrite(r"public ([\w*]+) @?([a-z]\w*)(;)", field)
        .rewrite(r"internal (enum|unsafe partial struct)", "public $1")
        .rewrite(r"public (unsafe partial struct Raw)", "internal $1")
        .rewrite(r"(?m)[ \t]+$", "")
}
