"""Runs the packs over a message. Pure: the same text and packs always give the same signals."""

import logging
from collections import defaultdict
from functools import lru_cache, partial
from operator import attrgetter

from cortexd.detect.compiler import Compiler, Pattern, Prefilter, Veto
from cortexd.detect.expression import Match, cue_span, is_plain, with_cue_marked
from cortexd.detect.injection import Scanner
from cortexd.detect.limits import Limits
from cortexd.detect.packs import Pack, PatternSpec, load_packs
from cortexd.detect.situations import Reader
from cortexd.detect.stating import Stating
from cortexd.model.errors import SettingsError
from cortexd.model.events import ASSISTANT, USER
from cortexd.model.signals import Act, Analysis, Sentence, Signal
from cortexd.settings.schema import Patterns
from cortexd.text.fold import Folder
from cortexd.text.lexicon import Language, Lexicon
from cortexd.text.prose import read_prose

log = logging.getLogger(__name__)

NOTE, PROMPT = "note", "prompt"
"""Read as a person's words are, and with a few patterns of their own."""
_ALL_ACTS = frozenset(Act)
_CUSTOM_ACTS = (Act.DECISION, Act.CLOSE, Act.WAIT, Act.TOPIC)


class Detector:
    def __init__(self, settings: Patterns) -> None:
        """Raises SettingsError, naming the pack and pattern at fault."""
        packs = load_packs(settings)
        self._folder = Folder({letter: other for pack in packs for letter, other in pack.spellings.items()})
        languages = [Language(pack.stemmer, pack.words.model_dump(), pack.synonyms) for pack in packs]
        try:
            self.lexicon = Lexicon(self._folder, languages)
        except KeyError as error:
            raise SettingsError(f"a pack names an unknown stemmer: {error}") from None
        self.tokenizer, self.scanner = Reader(self.lexicon, packs), Scanner(settings)
        self.stating = Stating(self.lexicon, [pack.code for pack in packs if pack.trusted])
        self.limits = Limits(self.lexicon, partial(self.analyse, role=NOTE, only=frozenset((Act.LIMIT,))))
        patterns, vetoes = self._compile(packs, settings)
        self._vetoes = {pattern.id: _vetoes_for(pattern, vetoes) for pattern in patterns}
        self._prefilters = {
            role: Prefilter([p for p in patterns if p.speaker in ("any", role, also)], attrgetter("triggers"))
            for role, also in ((USER, USER), (ASSISTANT, ASSISTANT), (NOTE, USER), (PROMPT, USER))
        }

    def analyse(self, text: str, role: str, *, thorough: bool = False, only: frozenset[Act] = _ALL_ACTS) -> Analysis:
        """If `thorough`, patterns run even for an act that is already found, to fill the sentences' traces."""
        lexicon = self.lexicon
        prose = read_prose(text, lexicon.abbreviations, lexicon.ordinal_leads)
        prefilter, sentences = self._prefilters[role], []
        for index, span in enumerate(prose.spans):
            sentence = Sentence(span.text, index, span.line, span.label, span.heading, lexicon.terms(span.text))
            folded = self._folder.fold(span.masked)
            plain = is_plain(folded)
            for pattern in prefilter.candidates(folded):
                if (thorough or pattern.act not in sentence.signals) and pattern.act in only:
                    try:
                        if match := (pattern.regex.search_plain if plain else pattern.regex.search)(folded):
                            self._weigh(pattern, match, span.masked, sentence, plain)
                    except TimeoutError:
                        _report_slow(pattern.id)
            sentences.append(sentence)
        if role == USER and prose.error:
            pasted = Signal(Act.FAULT, "pasted-error", prose.error, label="pasted")
            terms = lexicon.terms(prose.error)
            sentences.append(Sentence(prose.error, len(sentences), -1, "", False, terms, {Act.FAULT: pasted}, [pasted]))
        return Analysis(sentences, prose.rows)

    def _weigh(self, pattern: Pattern, match: Match | None, masked: str, sentence: Sentence, plain: bool) -> None:
        """Take the first of a pattern's matches that no veto stops."""
        search = pattern.regex.search_plain if plain else pattern.regex.search
        while match:
            folded = match.string
            start, end = cue_span(match)
            veto = self._veto(pattern, match, plain)
            subject = sentence.text[slice(*self._folder.span(masked, *_subject_span(match)))].strip()
            place = self._folder.span(masked, start, end)[0]
            signal = Signal(pattern.act, pattern.id, match[0], subject, pattern.label, veto, place)
            sentence.trace.append(signal)
            if not veto:
                sentence.signals.setdefault(pattern.act, signal)
                return
            resume = max(end, match.start() + 1)
            match = search(folded, resume) if resume < len(folded) else None

    def _veto(self, pattern: Pattern, match: Match, plain: bool) -> str:
        vetoes = self._vetoes[pattern.id]
        marked = with_cue_marked(match) if vetoes else ""
        for veto in vetoes:
            if (veto.regex.search_plain if plain else veto.regex.search)(marked):
                return veto.id
        return ""

    def _compile(self, packs: list[Pack], settings: Patterns) -> tuple[list[Pattern], list[Veto]]:
        custom = [
            PatternSpec(id=f"{act}-{number}", act=act, label="explicit" if act is Act.WAIT else "", regex=[source])
            for act in _CUSTOM_ACTS
            for number, source in enumerate(getattr(settings.custom, act), 1)
        ]
        overridden = {spec.act for spec in custom} if settings.custom.mode == "override" else set()
        own = Pack(code="custom", origin="patterns.custom", trusted=False, pattern=custom)
        patterns: list[Pattern] = []
        vetoes: list[Veto] = []
        fragments: dict[str, dict[str, str]] = defaultdict(dict)
        for pack in [own, *packs]:
            fragments[pack.code] |= pack.fragments
            compiler = Compiler(pack, fragments[pack.code], self._folder, self.lexicon.is_stop_word)
            for spec in pack.pattern:
                if pack is own or spec.act not in overridden:
                    patterns += compiler.patterns(spec)
            vetoes += map(compiler.veto, pack.veto)
        return patterns, vetoes


def _vetoes_for(pattern: Pattern, vetoes: list[Veto]) -> list[Veto]:
    """Every language's vetoes hold, since people mix languages. The pattern's own are asked first."""
    language = pattern.id.partition(".")[0] + "."
    return sorted((v for v in vetoes if pattern.act in v.acts), key=lambda veto: not veto.id.startswith(language))


def _subject_span(match: Match) -> tuple[int, int]:
    """The group named subject; or, as the Cortex plugin's custom patterns have it, the first group."""
    names = match.re.groupindex
    group = names.get("subject") or (1 if match.re.groups and not names else 0)
    return match.span(group) if group and match[group] else (0, 0)


@lru_cache(maxsize=256)
def _report_slow(pattern: str) -> None:
    log.warning("the pattern %s takes too long on some sentences and is skipped there", pattern)
