"""The real small model, and tiny networks of other designs with random weights."""

import random

import pytest

from coevolve.errors import InputError
from coevolve.models import ModelSettings, Request, RequestRefused, open_model

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.local_model

SIZES = {"vocab_size": 24, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.5, "eos_token_id": 2}


def chat(text, **options):
    return Request([{"role": "user", "content": text}], **options)


@pytest.fixture(scope="module")
def model():
    return open_model(ModelSettings())


@pytest.mark.parametrize(
    ("design", "config", "short_cuts"),
    [
        ("llama", SIZES, True),
        ("gpt2", {"vocab_size": 24, "n_embd": 32, "n_layer": 2, "n_head": 4, "eos_token_id": 2}, True),
        ("mistral", {**SIZES, "sliding_window": 8}, False),
    ],
)
def test_short_cuts_change_no_answer(monkeypatch, design, config, short_cuts):
    from coevolve.models import decoding

    torch.manual_seed(0)
    network = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(design, **config)
    )
    monkeypatch.setattr(decoding, "PREFIX_BYTES", 20_000)  # a few prompts, so that blocks get dropped
    decoder, generator, prompt = decoding.Decoder(network.eval(), None), random.Random(0), []
    assert decoder._can_rewind == short_cuts
    for _ in range(30):
        prompt = prompt[: generator.randint(0, 50)] + generator.choices(
            range(3, 24), k=generator.randint(1, 20)
        )
        limit, tokens = generator.randint(1, 12), torch.tensor([prompt])
        plain = network.generate(tokens, attention_mask=tokens * 0 + 1, max_new_tokens=limit, do_sample=False)
        assert decoder.answer(prompt, limit, 0, lambda answer: False) == plain[0, len(prompt) :].tolist()
        assert sum(part.nbytes for block in decoder._prefixes._blocks.values() for part in block) <= 20_000


def test_the_real_model_answers_as_transformers_does_and_reads_a_shared_start_once(model):
    start = "Answer with the name of the city and nothing else. " * 5
    network, tokenizer, read = model._decoder.network, model._tokenizer, []
    for country, city in ("France", "Paris"), ("Italy", "Rome"):
        request = chat(f"{start}What is the capital of {country}?", max_tokens=20)
        read.clear()
        with network.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].shape[1])):
            reply = model.complete(request)
        inputs = tokenizer.apply_chat_template(
            request.messages, add_generation_prompt=True, return_tensors="pt"
        )
        plain = network.generate(**inputs, max_new_tokens=20, do_sample=False)[0, reply.input_tokens :]
        assert reply.text == tokenizer.decode(plain, skip_special_tokens=True) and city in reply.text
    assert read[0] < 20 < reply.input_tokens


def test_stops_and_limits(model):
    question = "What is the capital of France?"
    cut = model.complete(chat(question, max_tokens=3))
    assert (cut.text, cut.finish, cut.output_tokens) == ("The capital of", "truncated", 3)
    stopped = model.complete(chat(question, stop=["tal o"]))
    assert (stopped.text, stopped.finish, stopped.output_tokens) == ("The capi", "stop", 3)


def test_a_temperature_samples(model):
    torch.manual_seed(0)
    assert (
        len({model.complete(chat("Say something.", max_tokens=3, temperature=1.5)).text for _ in range(3)})
        > 1
    )


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (chat("word " * 9000), "window of 8,192"),
        (chat("word " * 8000, max_tokens=500), "window of 8,192"),
        (chat("word " * 10**6), "past the model's window"),
        (chat("\ud800"), "cannot read"),
        (chat(None), "cannot read"),
        (chat("hi", max_tokens=0), "at least 1"),
        (chat("hi", tools=[{"type": "function"}]), "no tools"),
    ],
)
def test_a_prompt_is_refused_and_never_cut(model, bad, message):
    assert model.fits(chat("word " * 8000, max_tokens=5)) and not model.fits(bad)
    with pytest.raises(RequestRefused, match=message):
        model.complete(bad)


def test_a_template_without_a_system_role_still_gets_its_text(model, monkeypatch):
    template = (
        "{% for m in messages %}{{ raise_exception('no') if m.role == 'system' }}{{ m.content }}|{% endfor %}"
    )
    monkeypatch.setattr(model._tokenizer, "chat_template", template)
    request = Request([{"role": "system", "content": "Be brief."}, *chat("hi").messages], max_tokens=1)
    assert model._tokenizer.decode(model._prompt(request)) == "Be brief.\n\nhi|"


def test_a_folder_with_an_encoder_and_decoder_and_no_chat_template(tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(ModelSettings().name)
    tokenizer.chat_template = None
    sizes = {
        "d_model": 8,
        "d_ff": 8,
        "d_kv": 4,
        "num_layers": 1,
        "num_heads": 2,
        "decoder_start_token_id": 100,
    }
    network = transformers.T5ForConditionalGeneration(
        transformers.T5Config(vocab_size=len(tokenizer), **sizes)
    ).eval()
    for part in tokenizer, network:
        part.save_pretrained(tmp_path / "tuned")
    reply = open_model(ModelSettings(name="tuned"), folder=tmp_path).complete(chat("one two", max_tokens=4))
    plain = network.generate(**tokenizer("one two", return_tensors="pt"), max_new_tokens=4)
    assert (reply.text, reply.input_tokens) == (tokenizer.decode(plain[0, 1:], skip_special_tokens=True), 2)


def test_a_folder_without_a_model_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="cannot load the model"):
        open_model(ModelSettings(name=str(tmp_path))).complete(chat("hi"))


def test_damaged_weights_are_bad_input(tmp_path, model):
    model._tokenizer.save_pretrained(tmp_path)
    transformers.AutoConfig.for_model("llama", **SIZES).save_pretrained(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    damaged = open_model(ModelSettings(name=str(tmp_path)))
    with pytest.raises(InputError, match="cannot load the model"):
        damaged.complete(chat("hi"))
