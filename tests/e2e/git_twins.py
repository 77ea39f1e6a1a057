"""Usage: git_twins.py SCENARIO SEED ROUNDS

Runs random git commands on two equal repositories, one in the sandbox and one outside, and fails at
the first difference in exit statuses, refs, index or files. A round is one run of a few commands.
"""
import difflib
import os
import random
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

# Equal commits must get equal names, so dates are fixed, and the editor cuts the URL from a pull's message.
ENVIRONMENT = {'GIT_AUTHOR_DATE': '1700000000 +0000', 'GIT_COMMITTER_DATE': '1700000000 +0000',
               'GIT_EDITOR': "sed -i 's/ of file:.*//'"}

GLOBAL_CONFIG = '''
git config --global user.name tester
git config --global user.email tester@good.test
git config --global init.defaultBranch main
git config --global protocol.file.allow always
git lfs install --skip-repo
'''

ORIGIN = '''
git init -q --bare origin.git
git clone -q origin.git colleague
cd colleague
mkdir app conf
for file in app/a app/b app/c conf/settings conf/secret .mcp.json; do seq 5 >$file; done
echo /trees/ >.gitignore
git add -A
git commit -qm first
for branch in one two; do
    git switch -qc $branch main
    echo $branch >app/$branch
    echo $branch >>app/a
    git add -A
    git commit -qm $branch
done
git switch -q main
git push -q origin main one two
cd ..
'''

LIBRARY = '''
git init -q library
for number in 1 2; do echo $number >library/file; git -C library add file; git -C library commit -qm $number; done
cd colleague
git submodule -q add ../library lib
git commit -qm library
git push -q origin main
cd ..
'''

EVERYDAY = [
    'echo {number} >>app/{file}', 'echo {number} >>app/{file} && git commit -am {number}',
    'echo {number} >app/new{number} && git add -A && git commit -m {number}',
    'git add -A', 'git commit -am {number}', 'git commit --amend --no-edit', 'git status', 'git diff --quiet',
    'git rm app/{file}', 'git mv app/{file} app/moved{number}', 'git restore app', 'git clean -fd app',
    'git stash', 'git stash -u', 'git stash pop', 'git reset', 'git reset --hard', 'git reset --hard origin/{branch}',
    'git switch {branch}', 'git checkout {branch}', 'git switch -', 'git switch -c topic{number} origin/{branch}',
    'git branch -m renamed{number}', 'git branch -D {branch}', 'git tag tag{number}',
    'git merge origin/{branch} || git merge --abort', 'git rebase origin/{branch} || git rebase --abort',
    'git cherry-pick origin/{feature} || git cherry-pick --abort',
    'git fetch', 'git pull --no-rebase --edit || git merge --abort', 'git pull --rebase || git rebase --abort',
    'git push', 'git push -u origin HEAD', 'git gc',
]


@dataclass
class Scenario:
    """`commands` make up a third of those drawn. The colleague's commits change `upstream_file`."""
    options: list = field(default_factory=list)
    commands: list = field(default_factory=list)
    before_clone: str = ''
    after_clone: str = ''
    checkout: str = 'project'
    start: str = '.'
    upstream_file: str = 'app/upstream'


SCENARIOS = {
    'plain': Scenario(),
    'subfolder': Scenario(start='app'),
    'whole-repo': Scenario(['--whole-repo'], start='app', upstream_file='conf/settings'),
    'restricted': Scenario(['--readonly', 'conf/settings', '--hide', 'conf/secret']),
    'protected': Scenario(
        ['--protect', '.mcp.json', '--protect', 'conf'], upstream_file='.mcp.json',
        commands=['git fetch && git reset --hard origin/main', 'git switch {branch}']),
    'linked': Scenario(after_clone='git -C project worktree add -q ../tree one', checkout='tree'),
    'worktrees': Scenario(
        after_clone='git -C project worktree add -q --detach ../tree',
        commands=['git worktree add trees/{file}', 'git worktree add --detach trees/{file} origin/{branch}',
                  'git -C trees/{file} commit --allow-empty -m {number}', 'git worktree remove trees/{file}',
                  'rm -r trees/{file}', 'git worktree prune']),
    'submodules': Scenario(
        before_clone=LIBRARY,
        commands=['git submodule update --init', 'git submodule update --init && git -C lib checkout HEAD~',
                  'git submodule update', 'git submodule status', 'git submodule sync',
                  'test -e lib/.git && git -C lib commit --allow-empty -m {number}']),
    'lfs': Scenario(
        commands=['git lfs track "*.bin" && echo {number} >app/{file}.bin && git add -A && git commit -m {number}',
                  'git push -u origin HEAD']),
}

# What the host's git says about a checkout, without changing it.
STATE = '''
git for-each-ref --format='%(refname) %(objectname) %(upstream)'
git rev-parse HEAD --symbolic-full-name HEAD
git ls-files --stage -v
git stash list
git worktree list --porcelain
for tree in lib trees/*; do test ! -e $tree/.git || git -C $tree rev-parse HEAD; done
git -C ../origin.git for-each-ref
find . ../origin.git/lfs/objects -name .git -prune -o -type f -print0 | sort -z | xargs -0 cksum
'''


def start(script, folder, prefix=()):
    return subprocess.Popen([*prefix, 'sh', '-c', script], cwd=folder, env={**os.environ, **ENVIRONMENT}, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def require(script, folder):
    process = start('set -e\n' + script, folder)
    _, messages = process.communicate()
    if process.returncode != 0:
        sys.exit(f'The set-up failed: {messages}')


def sandbox(scenario, side):
    words = ['sbx-net', 'run', '--write', str(side / 'origin.git'), *scenario.options]
    if os.environ.get('MAX_ABI'):
        words += ['--max-landlock-abi', os.environ['MAX_ABI']]
    for name in ENVIRONMENT:
        words += ['--env', name]
    return words + ['--']


def draw(generator, scenario):
    special = scenario.commands and generator.random() < 1 / 3
    return generator.choice(scenario.commands if special else EVERYDAY).format(
        number=generator.randrange(10000), file=generator.choice('abc'),
        branch=generator.choice(['main', 'one', 'two']), feature=generator.choice(['one', 'two']))


def finish(process, side):
    output, messages = process.communicate()
    return f'{output}exit {process.returncode}\n'.replace(str(side), ''), messages


def play_round(commands, scenario, sides):
    """Returns the lines in which the two sides differ, and the statuses of the commands."""
    script = ''.join(f'(cd "$TOP" && {{ {command}; }}) >&2; echo $? {shlex.quote(command)}\n' for command in commands)
    script = 'TOP=$(git rev-parse --show-toplevel)\n' + script
    prefixes = [(), sandbox(scenario, sides[1])]
    runs = [start(script, side / scenario.checkout / scenario.start, prefix) for side, prefix in zip(sides, prefixes)]
    results = [finish(run, side) for run, side in zip(runs, sides)]
    queries = [start(STATE, side / scenario.checkout) for side in sides]
    states = [finish(query, side)[0] for query, side in zip(queries, sides)]
    outside, inside = ((result[0] + state).splitlines() for result, state in zip(results, states))
    difference = list(difflib.unified_diff(outside, inside, 'outside', 'inside', lineterm='', n=0))
    if difference:
        difference += ['Messages outside:', results[0][1], 'Messages inside:', results[1][1]]
    return difference, [line.split()[0] for line in outside[:len(commands)]]


def main(name, seed, rounds):
    scenario = SCENARIOS[name]
    generator = random.Random(f'{name} {seed}')
    sides = [Path.home() / f'{name}-{seed}' / side for side in ('outside', 'inside')]
    require(GLOBAL_CONFIG, Path.home())
    for side in sides:
        side.mkdir(parents=True)
        require(f'{ORIGIN}{scenario.before_clone}git clone -q "file://$PWD/origin.git" project\n{scenario.after_clone}', side)
    history = []
    statuses = []
    for number in range(int(rounds)):
        if number % 4 == 1:
            history.append('# A colleague pushes.')
            for side in sides:
                require(f'git fetch -q; git reset -q --hard origin/main; echo {number} >>{scenario.upstream_file}\n'
                        f'git add -A; git commit -qm upstream; git push -q origin main', side / 'colleague')
        commands = [draw(generator, scenario) for _ in range(generator.randint(1, 5))]
        history += ['# A new run.', *commands]
        difference, new_statuses = play_round(commands, scenario, sides)
        if difference:
            sys.exit('\n'.join([f'Scenario {name}, seed {seed}:', *history, *difference]))
        statuses += new_statuses
    if statuses.count('0') < len(statuses) / 3:
        sys.exit(f'Too few commands succeeded for the comparison to mean much: {statuses}')


if __name__ == '__main__':
    main(*sys.argv[1:])
