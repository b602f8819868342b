from . import autoencoder as autoencoder
from . import density as density
from . import ensemble as ensemble
from .herding import herd as herd
from .kernel import kernel_scores as kernel_scores
from .neighbours import nearest as nearest
from .retrieval import ssim_neighbours as ssim_neighbours
from .shares import shares_near as shares_near
