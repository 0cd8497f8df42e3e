#!/usr/bin/env bash
# What landwatch is timed against.
#   baselines.sh floor REPO    the least that git must do to look at everything once
#   baselines.sh loop REPO     a cron script, which starts a process for each question
set -u
export GIT_OPTIONAL_LOCKS=0
cd "$2" || exit 2
worktrees() { git worktree list --porcelain | awk '$1 == "worktree" { print substr($0, 10) }'; }
unmerged() { git for-each-ref --format='%(refname:short)' --no-merged main refs/heads; }

if [ "$1" = floor ]; then
  unmerged >/dev/null
  worktrees | xargs -I@ -P "$(getconf _NPROCESSORS_ONLN)" \
    git -c core.preloadIndex=false -C @ status --porcelain --untracked-files=all >/dev/null
  exit
fi

hour_ago=$(($(date +%s) - 3600))
for branch in $(unmerged); do
  if [ "$(git log --max-count=1 --format=%ct "$branch" --)" -lt "$hour_ago" ]; then echo "$branch"; fi
done
for worktree in $(worktrees); do
  git -C "$worktree" status --porcelain --untracked-files=all >/dev/null || echo "$worktree is broken"
  changes=$(git -C "$worktree" status --porcelain --untracked-files=all)
  [ -n "$changes" ] || continue
  last=0
  while IFS= read -r change; do
    edited=$(date -r "$worktree/${change:3}" +%s)
    if [ "$edited" -gt "$last" ]; then last=$edited; fi
  done <<<"$changes"
  if [ "$last" -lt "$hour_ago" ]; then echo "$worktree"; fi
done
