//! `help` and `completion`, both made from the tables of commands and flags.

use super::{COMMANDS, Command, Invocation, OF_GO};
use crate::flags::{Flag, Role};
use crate::{Failure, Outcome};

const ZSH_AS_BASH: &str =
    "(( $+functions[compdef] )) || { autoload -U compinit && compinit }\nautoload -U +X bashcompinit && bashcompinit\n";

pub fn overview() -> String {
    let commands: String =
        COMMANDS.iter().map(|command| format!("    {:12}{}\n", command.name, command.summary)).collect();
    format!(
        "gantry compiles Go.\n\nUsage: gantry <command> [arguments]\n\n{commands}\nHanded to go: {}.\n\
         Run 'gantry help <command>' for a command's flags.\n",
        OF_GO.join(", ")
    )
}

fn supported(command: &Command) -> impl Iterator<Item = &'static Flag> {
    command.all_flags().filter(|flag| flag.role != Role::OfGo)
}

pub fn describe(command: &Command) -> String {
    let line = |flag: &Flag| format!("    -{:24}{}\n", format!("{} {}", flag.name, flag.placeholder()), flag.help);
    let mut text = format!("usage: {}\n\nUse it to {}.\n", command.synopsis(), command.summary);
    text.extend(command.flags.first().map(|_| "\n".to_string()).into_iter().chain(supported(command).map(line)));
    let of_go: Vec<&str> = command.all_flags().filter(|flag| flag.role == Role::OfGo).map(|flag| flag.name).collect();
    text.extend(of_go.first().map(|_| format!("\nHanded to go: -{}.\n", of_go.join(", -"))));
    text
}

pub fn help(invocation: &Invocation) -> Outcome {
    match invocation.arguments.operands.first().map(|topic| (topic, Command::find(topic))) {
        None => print!("{}", overview()),
        Some((_, Some(command))) => print!("{}", describe(command)),
        Some((topic, None)) => return invocation.forward(&format!("help {topic}")),
    }
    Ok(())
}

pub fn completion(Invocation { arguments, .. }: &Invocation) -> Outcome {
    match arguments.operands.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["bash"] => print!("{}", bash()),
        ["zsh"] => print!("{ZSH_AS_BASH}{}", bash()),
        ["fish"] => print!("{}", fish()),
        _ => return Err(Failure::Usage("completion takes bash, zsh or fish".to_string())),
    }
    Ok(())
}

fn bash() -> String {
    let names: Vec<&str> = COMMANDS.iter().map(|command| command.name).chain(OF_GO.iter().copied()).collect();
    let case = |command: &Command| {
        let flags: Vec<String> = supported(command).map(|flag| format!("-{}", flag.name)).collect();
        format!("    *:{}:-*) words='{}' ;;\n", command.name, flags.join(" "))
    };
    format!(
        "_gantry() {{\n    local words='' word=${{COMP_WORDS[COMP_CWORD]}}\n    \
         case $COMP_CWORD:${{COMP_WORDS[1]}}:$word in\n    1:* | 2:help:*) words='{}' ;;\n{}    esac\n    \
         COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}}\ncomplete -o default -F _gantry gantry\n",
        names.join(" "),
        COMMANDS.iter().map(case).collect::<String>()
    )
}

fn fish() -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\'', r"\'"));
    let mut text =
        format!("complete -c gantry -n __fish_use_subcommand -f -a '{}' -d 'handed to go'\n", OF_GO.join(" "));
    for command @ Command { name, summary, .. } in COMMANDS {
        text += &format!("complete -c gantry -n __fish_use_subcommand -f -a {name} -d {}\n", quote(summary));
        for flag in supported(command) {
            let (value, help) = (if flag.is_switch() { "" } else { " -r" }, quote(flag.help));
            text += &format!(
                "complete -c gantry -n '__fish_seen_subcommand_from {name}' -o {}{value} -d {help}\n",
                flag.name
            );
        }
    }
    text
}
