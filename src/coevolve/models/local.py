"""A model that runs in this process, through transformers. Its weights are loaded for the first answer."""

import threading
import time
from functools import cached_property
from typing import Any

import torch
import transformers
from jinja2 import TemplateError

from coevolve.errors import InfrastructureError, InputError
from coevolve.models.decoding import Decoder
from coevolve.models.protocol import Message, Reply, Request, RequestRefused, before_stop, finish_of
from coevolve.models.providers import PROVIDERS
from coevolve.models.settings import ModelSettings
from coevolve.text import one_line

# No tokenizer packs more into a token, so a longer prompt is refused without the work of counting it.
MAX_TOKEN_LENGTH = 256


class LocalModel:
    def __init__(self, settings: ModelSettings, source: str) -> None:
        self._settings, self._source = settings, source
        # Two locks, so that `fits` need not wait for a running answer.
        self._reading, self._running = threading.Lock(), threading.Lock()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._config = self._load(transformers.AutoConfig)
        self._tokenizer = self._load(transformers.AutoTokenizer)
        own = getattr(self._config.get_text_config(), "max_position_embeddings", None)
        stated = self._tokenizer.model_max_length  # huge where the tokenizer states none
        limits = [own or (stated if stated < 10**8 else None), settings.window]
        self.window: int | None = min(filter(None, limits), default=None)

    def fits(self, request: Request) -> bool:
        try:
            self._prompt(self._settings.filled(request))
        except RequestRefused:
            return False
        return True

    def complete(self, request: Request) -> Reply:
        request = self._settings.filled(request)
        prompt, limit = self._prompt(request), request.max_tokens or 0

        def stopped(tokens: list[int]) -> bool:
            return bool(request.stop) and before_stop(text := self._text(tokens), request.stop) != text

        with self._running:
            try:
                decoder = self._decoder
                started = time.monotonic()
                tokens = decoder.answer(prompt, limit, request.temperature or 0, stopped)
            except (RuntimeError, MemoryError) as error:  # torch's word for being out of memory
                raise InfrastructureError(f"{self._settings.name} failed: {one_line(str(error))}") from error
            seconds = time.monotonic() - started
        ended = tokens[-1] in decoder.ends
        text = before_stop(self._text(tokens[:-1] if ended else tokens), request.stop)
        finish = finish_of(text, truncated=not (ended or stopped(tokens)))
        return Reply(text, finish, input_tokens=len(prompt), output_tokens=len(tokens), seconds=seconds)

    def _prompt(self, request: Request) -> list[int]:
        if request.tools:
            raise RequestRefused("a local model takes no tools; serve it and set base_url in [model]")
        window, tokenizer = self.window, self._tokenizer
        try:
            with self._reading:
                text = self._render(request)
                if window and len(text) > window * MAX_TOKEN_LENGTH:
                    raise ValueError(f"a prompt of {len(text):,} characters is past the model's window")
                prompt: list[int] = tokenizer.encode(text, add_special_tokens=not tokenizer.chat_template)
        except Exception as error:  # a chat template may raise anything
            raise RequestRefused(f"the model cannot read these messages: {one_line(str(error))}") from error
        room = 0 if self._config.is_encoder_decoder else request.max_tokens or 0
        if not prompt:
            raise RequestRefused("the prompt is empty")
        if window and len(prompt) + room > window:
            raise RequestRefused(
                f"a prompt of {len(prompt):,} tokens and an answer of up to {request.max_tokens:,} "
                f"do not fit the model's window of {window:,}"
            )
        return prompt

    def _render(self, request: Request) -> str:
        if not self._tokenizer.chat_template:
            return "\n\n".join(message["content"] for message in request.messages)
        try:
            return self._templated(request.messages)
        except TemplateError:
            if [message["role"] for message in request.messages[:2]] != ["system", "user"]:
                raise
        # Some templates, such as Gemma 2's, have no system role.
        system, user, *rest = request.messages
        return self._templated([{**user, "content": system["content"] + "\n\n" + user["content"]}, *rest])

    def _templated(self, messages: list[Message]) -> str:
        # Hidden reasoning would use up a short answer's tokens; templates without the switch ignore it.
        options = {"add_generation_prompt": True, "enable_thinking": False}
        return str(self._tokenizer.apply_chat_template(messages, tokenize=False, **options))

    def _text(self, tokens: list[int]) -> str:
        with self._reading:
            return str(self._tokenizer.decode(tokens, skip_special_tokens=True))

    @cached_property
    def _decoder(self) -> Decoder:
        device = torch.accelerator.current_accelerator(check_available=True)
        two_parts = self._config.is_encoder_decoder
        kind = transformers.AutoModelForSeq2SeqLM if two_parts else transformers.AutoModelForCausalLM
        # Most CPUs only emulate 16-bit arithmetic, several times slower.
        network = self._load(kind, dtype="auto" if device else torch.float32)
        return Decoder(network.to(device or "cpu"), self._tokenizer.eos_token_id)

    def _load(self, kind: Any, **options: Any) -> Any:
        try:
            return kind.from_pretrained(self._source, trust_remote_code=False, **options)
        except Exception as error:  # each weight format has its own error for damage, and torch for memory
            raise InputError(
                f"cannot load the model {self._settings.name!r} from a folder or Hugging Face (a hosted one is "
                f"PROVIDER:MODEL, with {', '.join(PROVIDERS)}): {one_line(str(error)) or type(error).__name__}"
            ) from error
