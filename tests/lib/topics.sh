# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The series as its readers get it.  Each base's mail goes to $WORK/mail-BASE.
. "$(dirname "${BASH_SOURCE[0]}")/suite.sh"

write_mail() {
	"$TOP/scripts/series/mail.sh"
	MAIL=$WORK/mail-$BASE
	cp -a "$BUILD/series" "$MAIL"
}

# am PATCH...: in the current directory.
am() {
	plain_git -c user.name=test -c user.email=test@example.invalid am -q "$@"
}

# The topics that a topic's cover letter tells its reader to apply first.
needed_by() {
	sed -n '/^The series applies to /,/^[A-Z]/s/^  \([a-z0-9-]*\): ".*/\1/p' "$MAIL/$1"/0000-*
}

# apply_topic TOPIC: to pristine Linux and what its letter names, in the repository that is
# the current directory.  A tag keeps each result, as most topics begin alike.
apply_topic() {
	local topic from=base

	for topic in $(needed_by "$1") "$1"; do
		if ! plain_git rev-parse -q --verify "$from+$topic" >/dev/null; then
			rm -rf .git/rebase-apply
			plain_git checkout -qf --detach "$from"
			am "$MAIL/$topic"/*.patch
			plain_git tag "$from+$topic"
		fi
		from+=+$topic
	done
	plain_git checkout -qf --detach "$from"
}
