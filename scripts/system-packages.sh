#!/bin/sh
# PDFs need Pango, HarfBuzz's subsetter and, for Chinese, a CJK font. Install what is missing if that needs no
# password. Otherwise print the line that does, and fail only if no PDF at all can be made.
python=$1

has_library() { "$python" -c 'import ctypes.util, sys; sys.exit(not ctypes.util.find_library(sys.argv[1]))' "$1"; }
has() { command -v "$1" >/dev/null; }
has_pango() { "$python" -c 'import weasyprint' >/dev/null 2>&1; }

if has_pango && { has brew || has_library harfbuzz-subset; } && fc-list 2>/dev/null | grep -q 'Noto Serif CJK'; then
    exit 0
fi

if has apt-get; then
    line='apt-get update -qq && apt-get install -y -qq libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fontconfig fonts-noto-cjk'
elif has dnf; then
    line='dnf install -y pango harfbuzz fontconfig google-noto-serif-cjk-fonts'
elif has pacman; then
    line='pacman -S --needed --noconfirm pango harfbuzz fontconfig noto-fonts-cjk'
elif has apk; then
    line='apk add pango harfbuzz-subset fontconfig font-noto-cjk'
elif has brew; then
    line='brew install pango && brew install --cask font-noto-serif-cjk'
else
    echo "Install Pango, HarfBuzz and the font Noto Serif CJK with your system's package manager." >&2
    has_pango
    exit
fi

export DEBIAN_FRONTEND=noninteractive
case $line in brew*) sudo='' ;; *) if [ "$(id -u)" = 0 ]; then sudo=''; else sudo='sudo'; fi ;; esac
if [ -z "$sudo" ] || sudo -n true 2>/dev/null; then
    $sudo sh -c "$line" && exit 0
fi
printf "A system library or font is missing. This installs it:\n  %s sh -c '%s'\n" "$sudo" "$line" >&2
has_pango
